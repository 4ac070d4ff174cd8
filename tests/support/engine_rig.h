#pragma once

#include <memory>
#include <string>
#include <vector>

#include "learner/knn/backends.h"
#include "learner/update/cpu_engine.h"
#include "learner/update/trust_region.h"
#include "tests/support/corridor.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {

// A fresh policy and a batch that it sampled, for an engine to work on.
struct EngineRig {
  struct Result {
    BatchScore batch;
    StepScore last_step;
    LearnerState state;
  };

  explicit EngineRig(const std::string& yaml, const std::vector<std::string>& overrides = {},
                     int threads = 2)
      : world(yaml, overrides, threads) {}

  std::unique_ptr<UpdateEngine> CpuEngine() {
    return MakeCpuEngine(options, MakeKdTreeSearch(), world.pool);
  }

  // Takes `count` steps from the start, none of them rejected.
  Result Steps(UpdateEngine& engine, int count) const {
    const TrustRegion region{.learning_rate = world.config.algorithm.optimiser.learning_rate,
                             .kl_threshold = 1e9,
                             .max_steps = count};
    PhaseSeconds phases;
    return {.batch = Must(engine.Begin(batch, start)),
            .last_step = Must(Ascend(engine, region, {})).last_accepted.value_or(StepScore()),
            .state = Must(engine.End(phases))};
  }

  World world;
  LearnerState start{.policy = world.FreshPolicy(),
                     .adam = Adam(std::ssize(start.policy.parameters))};
  Trajectories batch = world.Collect(world.Plan(), start.policy);
  UpdateEngine::Options options{
      .entropy = {.space = {.features = {0, 1}},
                  .group_size = world.config.rollout.group_size,
                  .k = world.config.algorithm.k,
                  .min_radius = world.config.algorithm.min_radius,
                  .counts = world.config.algorithm.estimator == Estimator::kCounts,
                  .count_start = world.config.algorithm.count_start},
      .alpha = world.config.algorithm.alpha,
      .activation_cache_bytes = 1'000'000};
};

}  // namespace roam
