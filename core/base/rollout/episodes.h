#pragma once

#include <cstdint>
#include <vector>

#include "core/base/rollout/plan.h"
#include "core/base/rollout/trajectories.h"

namespace roam {

// Consecutive steps of one trajectory.
struct Segment {
  int trajectory = 0;
  int64_t first_row = 0;  // In the batch's arrays.
  int steps = 0;
  Ending ending = Ending::kNone;  // kNone if it was cut short.
  int standing = 0;  // In pre-training, the steps of the horizon that its final ending forfeits.

  int64_t last_row() const { return first_row + steps - 1; }
  // Whether nothing could have followed.
  bool final() const { return ending == Ending::kTerminated || ending == Ending::kDiverged; }
};

// Each trajectory as one segment that was cut short, whatever episodes it holds.
std::vector<Segment> WholeTrajectories(const Trajectories& batch);

// All steps, cut at every ending and at the end of every trajectory.
std::vector<Segment> CutAtEndings(const Trajectories& batch);

// The steps of a trajectory up to its first final ending, which are all that count as exploration.
Segment FirstLife(const Trajectories& batch, int trajectory);

// The episodes of a plan with `episode_steps`, in order, cut once at `max_steps` in all. Which ones
// count depends on when they start alone, so they are a fair sample however long they last.
std::vector<Segment> WholeEpisodes(const RolloutPlan& plan, const Trajectories& batch,
                                   int64_t max_steps = INT64_MAX);

}  // namespace roam
