#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/env/batched_env.h"
#include "core/base/random.h"

namespace roam {

// What one slot showed after a reset or a step.
struct Moment {
  bool after_reset = false;
  std::vector<float> observation;
  std::vector<float> features;
  float reward = 0;
  Ending ending = Ending::kNone;
};

using History = std::vector<Moment>;

// Decides all that one slot is asked to do.
struct Player {
  int cmp = 0;
  uint64_t seed = 0;          // Of its resets.
  uint64_t actions_seed = 0;  // Also of its CMP's parameters.
  int restart_every = 0;      // If positive, it also resets after this many steps.

  SlotReset ResetOf(const EnvSpec& spec, int slot, int episode = 0) const;
};

// Appends an action that is often at or beyond a box's bounds.
void AppendRandomAction(const Space& space, Rng& rng, std::vector<float>& actions);

// Plays at random in `env`, which has a slot for each player.
absl::StatusOr<std::vector<History>> PlayAtRandom(BatchedEnv& env,
                                                  const std::vector<Player>& players, int steps);

// The first place where two histories differ, in words. Empty if there is none.
std::string FirstDifference(const History& first, const History& second);

}  // namespace roam
