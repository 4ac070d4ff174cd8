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

absl::Status CheckValues(std::string_view what, const Space& space, std::span<const float> values) {
  for (const double value : values) {
    if (!std::isfinite(value)) return BadInput(what, " is ", value, "; expected a finite one");
    if (space.discrete() && (value != std::floor(value) || value < 0 || value >= space.choices)) {
      return BadInput(what, " is ", value, "; expected a choice from 0 to ", space.choices - 1);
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
