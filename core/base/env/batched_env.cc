#include "core/base/env/batched_env.h"

#include <algorithm>
#include <cmath>

#include "core/base/status.h"

namespace roam {

SlotStates::SlotStates(const EnvSpec& spec, int slots)
    : observations(int64_t{slots} * spec.observation.width()),
      features(int64_t{slots} * spec.feature_width()),
      rewards(slots),
      endings(slots) {}

absl::Status CheckActions(const Space& space, std::span<const float> actions) {
  for (const double action : actions) {
    if (!std::isfinite(action)) return BadInput("an action is ", action, "; expected a finite one");
    if (space.discrete() &&
        (action != std::floor(action) || action < 0 || action >= space.choices)) {
      return BadInput("an action is ", action, "; expected a choice from 0 to ", space.choices - 1);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckEndings(std::span<const Ending> endings) {
  if (std::ranges::all_of(endings, [](Ending ending) { return ending <= Ending::kDiverged; })) {
    return absl::OkStatus();
  }
  return BadInput("an episode ended for an unknown reason");
}

}  // namespace roam
