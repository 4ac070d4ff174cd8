#include "core/base/rollout/trajectories.h"

#include <algorithm>

namespace roam {

Trajectories::Trajectories(const EnvSpec& spec, int count, int horizon, Extras extras)
    : count(count),
      horizon(horizon),
      observation_width(spec.observation.width()),
      action_width(spec.action.width()),
      feature_width(spec.feature_width()),
      observations(steps() * observation_width),
      actions(steps() * action_width),
      features(steps() * feature_width),
      rewards(steps()),
      endings(steps()),
      start_features(int64_t{count} * feature_width),
      next_observations(extras.next_observations ? observations.size() : 0),
      prior_features(extras.prior_features ? features.size() : 0) {}

int64_t Trajectories::BytesPerTrajectory(const EnvSpec& spec, int horizon, Extras extras) {
  const int64_t floats = (extras.next_observations ? 2 : 1) * spec.observation.width() +
                         spec.action.width() +
                         (extras.prior_features ? 2 : 1) * spec.feature_width() + 1;
  return (floats * horizon + spec.feature_width()) * int64_t{sizeof(float)} +
         horizon * int64_t{sizeof(Ending)};
}

void Trajectories::Place(int first, const Trajectories& shard) {
  const int64_t row = int64_t{first} * horizon;
  std::ranges::copy(shard.observations, observations.begin() + row * observation_width);
  std::ranges::copy(shard.actions, actions.begin() + row * action_width);
  std::ranges::copy(shard.features, features.begin() + row * feature_width);
  std::ranges::copy(shard.rewards, rewards.begin() + row);
  std::ranges::copy(shard.endings, endings.begin() + row);
  std::ranges::copy(shard.start_features, Rows(start_features, feature_width, first).begin());
  if (!prior_features.empty()) {
    std::ranges::copy(shard.prior_features, prior_features.begin() + row * feature_width);
  }
  if (next_observations.empty()) return;
  std::ranges::copy(shard.next_observations, next_observations.begin() + row * observation_width);
}

}  // namespace roam
