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
  const std::vector<int> branches = space.Branches();
  for (size_t i = 0; i < values.size(); ++i) {
    const double value = values[i];
    if (!std::isfinite(value)) return BadInput(what, " is ", value, "; expected a finite one");
    if (branches.empty()) continue;
    const int choices = branches[i % branches.size()];
    if (value != std::floor(value) || value < 0 || value >= choices) {
      return BadInput(what, " is ", value, "; expected a choice from 0 to ", choices - 1);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckSlots(const EnvSpec& spec, int slots) {
  constexpr int64_t kMostFloats = 60'000'000;
  const int64_t floats = spec.observation.width() + spec.action.width() + spec.feature_width() + 2;
  const int64_t most = std::min<int64_t>(kMaxSlots, kMostFloats / floats);
  if (1 <= slots && slots <= most) return absl::OkStatus();
  return BadInput("expected 1 to ", most, " slots (rollout.shard_size), got ", slots);
}

absl::Status CheckEndings(std::span<const Ending> endings) {
  if (std::ranges::all_of(endings, [](Ending ending) { return ending <= Ending::kDiverged; })) {
    return absl::OkStatus();
  }
  return BadInput("an episode ended for an unknown reason");
}

}  // namespace roam
