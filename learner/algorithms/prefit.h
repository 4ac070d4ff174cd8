#pragma once

#include <cstdint>
#include <stop_token>

#include "absl/status/statusor.h"
#include "core/base/config/run_config.h"
#include "core/base/system/thread_pool.h"

namespace roam {

// Regresses a fresh Gaussian policy's mean on a constant, so that every seed starts alike (thesis
// B.1.3). States are uniform on `observations`, and N(0, 1) where that is unbounded. Other policies
// come back unchanged.
absl::StatusOr<PolicyWeights> Prefit(PolicyWeights weights, const PrefitConfig& config,
                                     const Space& observations, uint64_t seed, ThreadPool& pool,
                                     const std::stop_token& stop);

}  // namespace roam
