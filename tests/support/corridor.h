#pragma once

#include <memory>

#include "core/base/config/settings.h"
#include "envserver/domain/domain.h"

namespace roam {

// A domain with all that the built-in ones lack: discrete actions, an image observation, features
// that are not observed, a task, and episodes that end.
//
// The agent starts at 0 or 1, and moves by action - 1. Reaching 4 terminates, and pays 1 under the
// task "exit". Stepping below 0 diverges, into NaN. Episodes are truncated after 6 steps. The
// features are the position and the steps taken; the observation is the position, one-hot.
// Settings: `sleep_seconds` per step; `poisoned`, which makes observations NaN after a step;
// `discrete`, which makes them the position itself; and `dense`, under which the task instead pays
// 1 - |position - 2| / 2 on every step.
std::unique_ptr<Domain> ReadCorridor(Settings env);

inline constexpr int kCorridorExit = 4;
inline constexpr int kCorridorTimeLimit = 6;

inline constexpr const char* kCorridorConfig = R"(env: {type: corridor}
algorithm: {k: 3, alpha: 0.5, max_steps: 3, learning_rate: 1.0e-2, min_radius: 0.1}
rollout: {trajectories: 8, horizon: 30, group_size: 2, shard_size: 3}
policy: {hidden: [8], activation: tanh}
)";

}  // namespace roam
