#pragma once

#include <cstdint>
#include <filesystem>

#include "learner/training/trainer.h"

namespace roam {

// Tells a program how training goes, on standard output: a line of JSON at the start, and then each
// epoch's line of metrics.jsonl. Interrupts the run once nobody reads them.
class JsonProgress final : public TrainingObserver {
 public:
  JsonProgress(std::filesystem::path folder, int target_epochs);

  void OnStart(const EnvSpec& spec, int epochs_done, int64_t env_steps) override;
  void OnEpoch(const EpochReport& report) override;

 private:
  std::filesystem::path folder_;
  int target_epochs_;
  const EnvSpec* spec_ = nullptr;
};

}  // namespace roam
