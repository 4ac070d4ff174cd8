#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string_view>

#include "learner/run/trainer.h"

namespace roam {

// Tells a program how training goes, on standard output: a line of JSON at the start, and then each
// epoch's line of metrics.jsonl. Interrupts the run once nobody reads them.
//
// With ROAM_LOCKSTEP set, it waits after each line for a byte on standard input, or for `stop`.
class JsonProgress final : public TrainingObserver {
 public:
  JsonProgress(std::filesystem::path folder, int target_epochs, std::stop_token stop);

  void OnStart(const EnvSpec& spec, int epochs_done, int64_t env_steps) override;
  void OnEpoch(const EpochReport& report) override;

 private:
  void Print(std::string_view line);
  bool AwaitReader() const;

  std::filesystem::path folder_;
  int target_epochs_;
  std::stop_token stop_;
  const EnvSpec* spec_ = nullptr;
  bool reader_gone_ = false;
};

}  // namespace roam
