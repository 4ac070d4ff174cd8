#pragma once

#include <memory>

#include "learner/algorithms/algorithm.h"
#include "learner/algorithms/choices.h"
#include "learner/optimise/optimiser.h"

namespace roam {

// What the algorithms that pre-train on rewards have in common. All measure their batches as αMEPOL
// does, so that their metrics compare.
class RewardSetup {
 public:
  RewardSetup(RunConfig config, const EnvSpec& spec, Choices choices, ThreadPool& pool);

  const RunConfig& config() const { return config_; }
  const Choices& choices() const { return choices_; }
  const Optimiser& optimiser() const { return optimiser_; }
  Compute compute() const { return compute_; }

  absl::StatusOr<ActorCritic> FreshState(uint64_t seed, const std::stop_token& stop) const;

  // Fills in the report's entropies and tail. It may replace the batch's features.
  absl::StatusOr<GroupEstimators> Measure(const RolloutPlan& plan, Trajectories& batch,
                                          UpdateReport& report) const;

 private:
  RunConfig config_;
  EnvSpec spec_;
  Choices choices_;
  Compute compute_;
  std::unique_ptr<NeighbourSearch> search_;
  Optimiser optimiser_;
};

// α-PPO, RE3 and APT, which differ in their rewards.
std::unique_ptr<Algorithm> MakeRewardDriven(RewardSetup setup);

// MaxEnt (Hazan et al., 2019) for continuous states, as in thesis B.1.3.
std::unique_ptr<Algorithm> MakeMaxEnt(RewardSetup setup);

}  // namespace roam
