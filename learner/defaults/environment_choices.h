#pragma once

#include "learner/defaults/choices.h"
#include "learner/defaults/trial.h"

namespace roam {

// Chooses what follows from the environment: the horizon, the constraints, the features, and how
// the policy sees and acts. `trial` may be null.
absl::Status ChooseForEnvironment(const EnvSpec& spec, bool adapts, Trial* trial, Choices& choices);

}  // namespace roam
