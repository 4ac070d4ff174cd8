#include "core/base/rollout/episodes.h"

namespace roam {

std::vector<Stretch> WholeTrajectories(const Trajectories& batch) {
  std::vector<Stretch> stretches(batch.count);
  for (int i = 0; i < batch.count; ++i) {
    stretches[i] = {
        .trajectory = i, .first_row = int64_t{i} * batch.horizon, .steps = batch.horizon};
  }
  return stretches;
}

std::vector<Stretch> WholeEpisodes(const RolloutPlan& plan, const Trajectories& batch,
                                   int64_t max_steps) {
  std::vector<Stretch> episodes;
  for (int trajectory = 0; trajectory < batch.count; ++trajectory) {
    for (int start = 0; start <= plan.LastStart() && max_steps > 0;) {
      Stretch episode{.trajectory = trajectory,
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
