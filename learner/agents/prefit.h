#pragma once

#include <cstdint>
#include <stop_token>

#include "learner/epoch/setup.h"

namespace roam {

// A fresh policy. A Gaussian one's mean is regressed on a constant, so that every seed starts alike
// (thesis B.1.3). States are uniform on the observation space, and N(0, 1) where that is unbounded.
absl::StatusOr<PolicyWeights> PrefittedPolicy(const Setup& setup, uint64_t seed,
                                              const std::stop_token& stop);

}  // namespace roam
