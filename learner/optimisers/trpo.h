#pragma once

#include "learner/optimisers/actor_critic.h"

namespace roam {

struct TrpoOptions {
  double kl_threshold = 0;
  int max_backtracks = 0;
  int cg_iterations = 0;
  double damping = 0;
};

// TRPO (Schulman et al., 2015), in a trust region around the old policy. If no step passes the line
// search, the policy stays as it is.
absl::StatusOr<PolicySteps> TrpoStep(const TrpoOptions& options, Model& policy,
                                     const Experience& experience, const std::stop_token& stop);

OptimiserRecipe ReadTrpo(Settings settings, const OptimiserDefaults& usual);

}  // namespace roam
