#pragma once

#include <cstdint>

#include "learner/defaults/choices.h"

namespace roam {

// The key that holds the run's epochs: `epochs`, or `finetune.iterations`.
std::string EpochsKey(const RunConfig& config);

// The budget in steps, if that is what the run goes by. The command line overrules a file, and a
// file its preset. A KeyError() if one of them gives both steps and epochs.
absl::StatusOr<std::optional<int64_t>> StepBudget(const Document& document,
                                                  const RunConfig& config);

// The most epochs in all that `budget` steps allow, to a run that has taken `steps_done` steps for
// its first `epochs_done`.
int EpochsWithin(int64_t budget, const RunConfig& config, int epochs_done, int64_t steps_done);

// What RunConfig::StepsPerBatch() should be, if the config leaves it open.
int64_t WantedBatchSteps(std::optional<int64_t> budget, const RunConfig& config);

// The error for a budget that holds no epoch.
absl::Status TooSmall(int64_t budget, const RunConfig& config, int64_t trial_steps);

}  // namespace roam
