#pragma once

#include <optional>

#include "learner/defaults/choices.h"
#include "learner/defaults/trial.h"

namespace roam {

// The policy's start, the batch and the optimiser, once the features and the hold are settled.
// `trial` may be null.
absl::Status ChooseLearning(const EnvSpec& spec, std::optional<int64_t> budget, Trial* trial,
                            Choices& choices);

// Pre-training stores these too, for a fine-tuning that starts from its folder.
void ChooseFinetuning(std::optional<int64_t> budget, Choices& choices);

}  // namespace roam
