#pragma once

#include <span>

#include "learner/replay/sampler.h"
#include "learner/rewards/reward.h"

namespace roam {

// Stored episodes as a reward takes them. `plan` lends its random streams.
Batch BatchOf(std::span<const Episode> episodes, const RolloutPlan& plan);

// Rewards such as novelty go stale, and paying a whole replay afresh would cost more with every
// epoch. So an epoch learns from a sample of short stretches, and only those are paid again.
struct Relabelling {
  // Draws `count` stretches of up to `steps` steps from the episodes of `pool`, and pays them.
  absl::StatusOr<StretchPool> Run(const StretchPool& pool, int64_t count, int steps,
                                  ReplayTable& table, Rng& rng) const;

  const Setup& setup;
  const RolloutPlan& plan;
  const Reward& reward;
  int hold = 1;
  double discount = 0;
};

}  // namespace roam
