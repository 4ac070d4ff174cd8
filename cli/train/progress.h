#pragma once

#include <optional>
#include <string>

#include "learner/run/trainer.h"

namespace roam {

// Shows a run on standard error: a bar on a terminal, and otherwise one plain line an epoch.
class ProgressDisplay final : public TrainingObserver {
 public:
  explicit ProgressDisplay(std::string folder);

  void OnBudget(int epochs) override { target_epochs_ = epochs; }
  void OnComparison(const NoiseComparison& comparison) override;
  void OnStart(const EnvSpec& spec, int epochs_done, int64_t env_steps) override;
  void OnEpoch(const EpochReport& report) override;

  // Nothing until the run has a checkpoint.
  std::optional<int> epochs_saved() const { return epochs_saved_; }

 private:
  std::string Entropies(const EpochReport& report) const;
  void DrawBar(int epoch, const std::string& text) const;

  std::string folder_;
  int target_epochs_ = 0;
  const EnvSpec* spec_ = nullptr;

  std::optional<int> epochs_saved_;
};

}  // namespace roam
