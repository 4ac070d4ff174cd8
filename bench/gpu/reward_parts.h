#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "learner/optimise/natural_gradient.h"

namespace roam {

// By name, what PPO, TRPO and the replay rewards compute where `compute` says, from fixed inputs.
absl::StatusOr<std::map<std::string, Vector>> ComputeRewardParts(Compute compute);

}  // namespace roam
