#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/rollout/episodes.h"
#include "learner/optimise/critic.h"

namespace roam {

// The steps to learn from, and what each earned.
struct Lesson {
  const RolloutPlan& plan;  // Has next_observations.
  const Trajectories& batch;
  std::vector<Stretch> stretches;  // Rewards count up to the end of each, whatever ends inside it.
  std::span<const float> rewards;  // For the batch's rows.
  std::vector<int> teaching = {};  // The stretches that the policy learns from; empty for all.
  bool updates_normaliser = true;
};

// A lesson's steps, stretch after stretch, as the networks read them.
struct Experience {
  InputTable policy_inputs;
  InputTable critic_inputs;  // Then one more row for each stretch: the state that it led to.
  Floats actions;
  Floats rewards;
  std::vector<int64_t> firsts;  // The first row of each stretch, and last the number of steps.
  RowIds teaching_rows;

  int64_t steps() const { return firsts.back(); }
};

absl::StatusOr<Experience> GatherExperience(const Lesson& lesson, const EnvSpec& spec,
                                            const PolicyWeights& policy,
                                            const PolicyWeights& critic,
                                            const CriticContext& context, ThreadPool& pool);

// Writes `policy_inputs` again, for a policy whose normaliser has changed.
absl::Status EncodeForPolicy(const Lesson& lesson, const PolicyWeights& policy, ThreadPool& pool,
                             Experience& experience);

}  // namespace roam
