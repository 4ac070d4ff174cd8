#pragma once

#include <vector>

#include "core/base/rollout/episodes.h"
#include "learner/epoch/setup.h"
#include "learner/epoch/update_report.h"

namespace roam {

// An epoch's trajectories, as rewards and optimisers get them.
struct Batch {
  RolloutPlan plan;
  Trajectories steps;
  // What is learned from. Rewards count up to the end of each, whatever ends inside it.
  std::vector<Segment> segments = {};
  // Those of them that the policy learns from, while a critic learns from all.
  std::vector<Segment> tail = {};
  GroupDensities densities = {};  // Of each group; none when fine-tuning.
};

// A batch of whole trajectories for pre-training, whose tail is that of the lowest `alpha` of the
// groups by entropy. Every agent reports its batches through this, so that their metrics compare.
absl::StatusOr<Batch> MeasureBatch(const Setup& setup, const RolloutPlan& plan, Trajectories steps,
                                   UpdateReport& report);

// The batch that `rollout` describes.
RolloutPlan TrainingPlan(const RunConfig& config, int epoch);

}  // namespace roam
