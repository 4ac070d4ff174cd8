#pragma once

#include "absl/status/statusor.h"
#include "core/base/config/run_config.h"
#include "learner/entropy/particles.h"
#include "learner/optimise/pass.h"

namespace roam {

// Each particle's share of its group's entropy, less their mean (thesis 8.6). `dim` is that of the
// particles, which the reward does not grow with.
Floats EntropyRewards(const GroupEstimators& groups, int64_t steps, int dim, double scale);

// The entropy's derivative, -ln d(s), by a kernel density estimate from `visited` (thesis 6.2.1).
absl::StatusOr<Floats> DensityRewards(Points states, Points visited, const AlgorithmConfig& config,
                                      Compute compute);

// Subtracts the mean, which no action can change, and multiplies by `scale`.
void CentreAndScale(std::span<float> rewards, double scale);

}  // namespace roam
