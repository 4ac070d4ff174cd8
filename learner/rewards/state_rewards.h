#pragma once

#include "absl/status/statusor.h"
#include "core/base/config/run_config.h"
#include "learner/entropy/particles.h"
#include "learner/optimise/pass.h"

namespace roam {

// Each particle's share of its group's entropy (thesis 8.6), less the group's mean. Groups of one
// trajectory have the batch's mean taken instead, or no trajectory could earn more than another.
// The reward does not grow with the particles' dimension.
Floats EntropyRewards(const GroupEstimators& groups, int64_t steps, const EntropyOptions& options,
                      double scale);

// The entropy's derivative, -ln d(s), by a kernel density estimate from `visited` (thesis 6.2.1).
absl::StatusOr<Floats> DensityRewards(Points states, Points visited, const AlgorithmConfig& config,
                                      Compute compute);

// Subtracts the mean, which no action can change, and multiplies by `scale`.
void CentreAndScale(std::span<float> rewards, double scale);

}  // namespace roam
