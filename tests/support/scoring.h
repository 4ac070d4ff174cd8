#pragma once

#include <vector>

#include "core/nn/model.h"

namespace roam {

// Trajectories of equal length, of only what a policy sees and does.
inline Trajectories StepsOf(const PolicyArchitecture& architecture, int count,
                            std::span<const float> observations, std::span<const float> actions) {
  Trajectories steps;
  steps.count = count;
  steps.observation_width = architecture.observation_width;
  steps.action_width = architecture.action_width();
  steps.horizon = static_cast<int>(observations.size()) / steps.observation_width / count;
  steps.observations.assign(observations.begin(), observations.end());
  steps.actions.assign(actions.begin(), actions.end());
  steps.endings.resize(steps.steps());
  return steps;
}

// ln pi(a | history) of every step, as the learner computes it.
inline absl::StatusOr<std::vector<double>> LogProbsOf(const PolicyWeights& policy,
                                                      const Trajectories& steps,
                                                      const RolloutPlan& plan = {}) {
  ThreadPool pool(1);
  const Compute compute{.pool = &pool};
  const std::vector<Segment> segments = WholeTrajectories(steps);
  ROAM_ASSIGN_OR_RETURN(const NetworkInputs inputs,
                        EncodeSteps(policy, plan, steps, segments, compute));
  ROAM_ASSIGN_OR_RETURN(const auto actions, Model(policy, compute).Actions(inputs));
  return Download<std::vector<double>>(actions->LogProb(ActionsOf(steps, segments, {})));
}

}  // namespace roam
