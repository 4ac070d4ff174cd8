#include "core/base/rollout/episodes.h"

namespace roam {

std::vector<Segment> WholeTrajectories(const Trajectories& batch) {
  std::vector<Segment> segments(batch.count);
  for (int i = 0; i < batch.count; ++i) {
    segments[i] = {
        .trajectory = i, .first_row = int64_t{i} * batch.horizon, .steps = batch.horizon};
  }
  return segments;
}

std::vector<Segment> CutAtEndings(const Trajectories& batch) {
  std::vector<Segment> segments;
  for (int64_t row = 0; row < batch.steps(); ++row) {
    if (row % batch.horizon == 0 || batch.endings[row - 1] != Ending::kNone) {
      segments.push_back({.trajectory = static_cast<int>(row / batch.horizon), .first_row = row});
    }
    Segment& segment = segments.back();
    ++segment.steps;
    segment.ending = batch.endings[row];
    if (segment.final()) segment.standing = batch.horizon - segment.steps;
  }
  return segments;
}

Segment FirstLife(const Trajectories& batch, int trajectory) {
  Segment life{.trajectory = trajectory, .first_row = int64_t{trajectory} * batch.horizon};
  while (life.steps < batch.horizon && !life.final()) {
    life.ending = batch.endings[life.first_row + life.steps++];
  }
  life.standing = batch.horizon - life.steps;
  return life;
}

std::vector<Segment> WholeEpisodes(const RolloutPlan& plan, const Trajectories& batch,
                                   int64_t max_steps) {
  std::vector<Segment> episodes;
  for (int trajectory = 0; trajectory < batch.count; ++trajectory) {
    for (int start = 0; start <= plan.LastStart() && max_steps > 0;) {
      Segment episode{.trajectory = trajectory,
                      .first_row = int64_t{trajectory} * batch.horizon + start};
      while (episode.ending == Ending::kNone && episode.steps < plan.episode_steps &&
             episode.steps < max_steps) {
        episode.ending = batch.endings[episode.first_row + episode.steps++];
      }
      start += episode.steps;
      max_steps -= episode.steps;
      episodes.push_back(episode);
    }
  }
  return episodes;
}

}  // namespace roam
