#pragma once

#include "learner/fleet/fleet.h"
#include "learner/run/trainer.h"

namespace roam {

// Keeps what a fleet tells `roam status` up to date. The fleet must outlive it.
class ProgressPublisher final : public TrainingObserver {
 public:
  ProgressPublisher(Fleet& fleet, RunProgress start);

  void OnBudget(int epochs) override { progress_.target_epochs = epochs; }
  void OnStart(const EnvSpec& spec, int epochs_done, int64_t env_steps) override;
  void OnEpoch(const EpochReport& report) override;

 private:
  Fleet& fleet_;
  RunProgress progress_;
};

}  // namespace roam
