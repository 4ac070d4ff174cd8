#include "learner/optimisers/seen_inputs.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/config/key_error.h"
#include "learner/optimisers/normaliser.h"

namespace roam {
namespace {

// The lowest observations, then the highest. Empty if every episode diverged.
Floats RangeOf(const Trajectories& batch, const std::vector<int64_t>& rows) {
  Floats range;
  const int width = batch.observation_width;
  for (const int64_t row : rows) {
    const auto observation = Rows(batch.observations, width, row);
    while (std::ssize(range) < int64_t{2} * width)
      std::ranges::copy(observation, std::back_inserter(range));
    for (int i = 0; i < width; ++i) {
      range[i] = std::min(range[i], observation[i]);
      range[width + i] = std::max(range[width + i], observation[i]);
    }
  }
  return range;
}

// With the copies of it that a window or traces hold.
void DisconnectInput(int input, PolicyWeights& policy) {
  const PolicyArchitecture& architecture = policy.architecture;
  if (architecture.convolutional()) return;
  const int64_t width = architecture.observation_width;
  const int64_t columns =
      architecture.memory.over_cells ? width : width + architecture.memory.AddedInputs(width);
  for (const ParameterBlock& block : architecture.Layout()) {
    if (block.name != "layers.0.weight" && block.name != "gru.weight_ih") continue;
    for (int64_t unit = block.offset; unit < block.end(); unit += block.fan_in()) {
      for (int64_t i = input; i < columns; i += width) policy.parameters[unit + i] = 0;
    }
  }
}

}  // namespace

void WidenSeenRange(const Trajectories& batch, const std::vector<Segment>& segments,
                    PolicyWeights& policy) {
  Floats& seen = policy.seen;
  if (seen.empty()) return;
  const Floats range = RangeOf(batch, SoundRows(batch, segments));
  for (size_t i = 0; i < range.size(); ++i) {
    const auto [low, high] = std::minmax(seen[i], range[i]);
    const bool first = std::abs(seen[i]) == std::numeric_limits<float>::max();
    seen[i] = first ? range[i] : (i < range.size() / 2 ? low : high);
  }
}

void IgnoreInputs(const std::vector<int>& inputs, PolicyWeights& policy) {
  for (const int i : inputs) {
    policy.seen[i] = policy.seen[policy.architecture.observation_width + i] = policy.normaliser[i];
  }
}

absl::Status CheckIgnoredInputs(const std::vector<int>& inputs, const PolicyArchitecture& policy) {
  if (inputs.empty()) return absl::OkStatus();
  const std::string key = "algorithm.ignore_inputs";
  if (!policy.clipped) return KeyError(key, "needs policy.normalise and policy.clip_inputs");
  if (std::ranges::max(inputs) < policy.observation_width) return absl::OkStatus();
  return KeyError(key, absl::StrCat("expected indices below the observation's width of ",
                                    policy.observation_width, ", got ", std::ranges::max(inputs)));
}

void AdoptMovedInputs(const Trajectories& batch, const std::vector<Segment>& segments, bool first,
                      PolicyWeights& policy) {
  if (policy.seen.empty()) return;
  const int width = batch.observation_width;
  const std::vector<int64_t> rows = SoundRows(batch, segments);
  const Floats range = RangeOf(batch, rows);
  ObservationMoments now{.normaliser = policy.normaliser};
  now.Add(batch, segments, 1);
  for (int i = 0; i < width; ++i) {
    const Interval seen{.low = policy.seen[i], .high = policy.seen[width + i]};
    const int64_t outside = std::ranges::count_if(
        rows, [&](int64_t row) { return !seen.Contains(batch.observations[row * width + i]); });
    const bool woken = seen.length() == 0 && outside > 0;
    const bool moved = first && outside > std::ssize(rows) / 2;
    if (!woken && !moved) continue;
    if (woken) DisconnectInput(i, policy);
    for (const int entry : {i, width + i}) {
      policy.seen[entry] = range[entry];
      policy.normaliser[entry] = now.normaliser[entry];
    }
  }
}

}  // namespace roam
