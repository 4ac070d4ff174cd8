#pragma once

#include <memory>
#include <string>
#include <vector>

#include "learner/entropy/measure.h"
#include "learner/optimisers/trust_region.h"
#include "tests/support/corridor.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"

namespace roam {

// A fresh policy and a batch that it sampled, for αMEPOL's objective to work on.
struct MepolRig {
  struct Result {
    Ascent ascent;
    std::vector<double> parameters;
    std::vector<double> mean;  // Adam's first moment.
    int64_t adam_steps;
  };

  explicit MepolRig(const std::string& yaml, const std::vector<std::string>& overrides = {},
                    int threads = 2)
      : world(yaml, overrides, threads) {}

  GroupDensities Densities() {
    const EntropyMeasure measure =
        Must(EntropyMeasure::For(world.config, world.spec, compute.device));
    return Must(measure.Densities(Must(measure.Particles(plan, batch, world.pool)), plan.groups(),
                                  world.pool, measure.Starts(batch)));
  }

  std::unique_ptr<TailEntropy> Objective(const Model& policy) {
    const std::vector<Segment> segments = WholeTrajectories(batch);
    auto objective = std::make_unique<TailEntropy>(
        policy, plan, Must(EncodeSteps(start, plan, batch, segments, compute)),
        ActionsOf(batch, segments, compute.device), Densities(), options);
    Must(objective->Start());
    return objective;
  }

  static TailObjective Calls(TailEntropy& objective) {
    return {.score = std::bind_front(&TailEntropy::Score, &objective),
            .loss_gradient = std::bind_front(&TailEntropy::LossGradient, &objective)};
  }

  Result Within(const TrustRegion& region) {
    Model policy(start, compute);
    const auto objective = Objective(policy);
    return {.ascent = Must(Ascend(Calls(*objective), region, policy, {})),
            .parameters = Numbers(policy.parameters()),
            .mean = Numbers(policy.adam().mean),
            .adam_steps = policy.adam().steps};
  }

  // Takes `count` steps from the start, none of them rejected.
  Result Steps(int count, double learning_rate = 1e-3) {
    return Within({.learning_rate = learning_rate, .kl_threshold = 1e9, .max_steps = count});
  }

  World world;
  Compute compute{.pool = &world.pool};
  PolicyWeights start = world.FreshPolicy();
  RolloutPlan plan = world.Plan();
  Trajectories batch = world.Collect(plan, start);
  TailEntropy::Options options{.alpha = world.config.algorithm.alpha,
                               .activation_cache_bytes = 1'000'000};
};

}  // namespace roam
