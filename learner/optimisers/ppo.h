#pragma once

#include "learner/optimisers/actor_critic.h"

namespace roam {

struct PpoOptions {
  double learning_rate = 0;
  double clip = 0;
  int passes = 0;
  int minibatches = 0;
  double entropy_bonus = 0;
  double max_grad_norm = 0;  // 0 for no limit.
  double target_kl = 0;      // Likewise.
};

// Clipped PPO (Schulman et al., 2017). It stops early at a mini-batch whose KL from the old policy
// is above the target.
absl::StatusOr<PolicySteps> PpoSteps(const PpoOptions& options, Model& policy,
                                     const Experience& experience, Rng& rng,
                                     const std::stop_token& stop);

OptimiserRecipe ReadPpo(Settings settings, const OptimiserDefaults& usual);

}  // namespace roam
