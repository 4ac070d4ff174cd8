#include "core/nn/input_stream.h"

#include <algorithm>
#include <cmath>

#include "core/base/interval.h"
#include "core/base/status.h"

namespace roam {
namespace {

// A trace that decays on would become subnormal, and slow every product down.
float Flushed(float value) { return std::abs(value) < 1e-12F ? 0 : value; }

// They let a small network tell places apart that lie close together, on two sides of a wall.
void WriteWaves(std::span<const float> observed, std::span<float> waves) {
  const size_t half = waves.size() / 2;
  for (size_t i = 0; i < half; ++i) {
    const float angle =
        std::ldexp(observed[i % observed.size()], static_cast<int>(i / observed.size()));
    waves[i] = std::sin(angle);
    waves[half + i] = std::cos(angle);
  }
}

}  // namespace

InputStream::InputStream(const PolicyWeights& weights)
    : weights_(&weights),
      state_(weights.architecture.memory.AddedInputs(weights.architecture.ObservedInputs())) {}

absl::Status InputStream::Next(std::span<const float> observation, std::span<float> inputs) {
  const PolicyArchitecture& architecture = weights_->architecture;
  const std::span<float> observed = inputs.first(architecture.ObservedInputs());
  const std::span<float> recalled = inputs.subspan(observed.size(), state_.size());
  ROAM_RETURN_IF_ERROR(Observe(observation, observed));
  if (architecture.memory.over_cells) {
    RecallVisits(architecture.observation_choices > 0
                     ? static_cast<int64_t>(observation[0])
                     : architecture.memory.grid.CellOf(observation),
                 recalled);
  } else if (!state_.empty()) {
    RecallObservations(observed, recalled);
  }
  WriteWaves(observed, inputs.subspan(observed.size() + state_.size(), architecture.WaveInputs()));
  at_start_ = false;
  return absl::OkStatus();
}

absl::Status InputStream::Observe(std::span<const float> observation,
                                  std::span<float> observed) const {
  if (const int choices = weights_->architecture.observation_choices; choices > 0) {
    if (!Interval{.low = 0, .high = choices - 1.0}.Contains(observation[0])) {
      return BadInput("the policy expected an observation from 0 to ", choices - 1, ", got ",
                      observation[0]);
    }
    std::ranges::fill(observed, 0.0F);
    observed[static_cast<size_t>(observation[0])] = 1;
  } else if (const Floats& normaliser = weights_->normaliser; !normaliser.empty()) {
    const Floats& seen = weights_->seen;
    for (size_t i = 0; i < observed.size(); ++i) {
      float value = observation[i];
      if (!seen.empty()) value = std::min(std::max(value, seen[i]), seen[observed.size() + i]);
      observed[i] = std::clamp((value - normaliser[i]) * normaliser[observed.size() + i],
                               -kLargestNormalised, kLargestNormalised);
    }
  } else {
    const auto scale = static_cast<float>(weights_->architecture.input_scale);
    std::ranges::transform(observation, observed.begin(), [=](float x) { return scale * x; });
  }
  return absl::OkStatus();
}

// Thesis 5.6. The logarithm keeps a long stay from drowning the other inputs.
void InputStream::RecallVisits(int64_t cell, std::span<float> recalled) {
  const std::vector<double>& decays = weights_->architecture.memory.decays;
  const int64_t cells = std::ssize(state_) / std::ssize(decays);
  for (int64_t trace = 0; trace < std::ssize(decays); ++trace) {
    const float decay = at_start_ ? 0 : static_cast<float>(decays[trace]);
    for (float& visits : Rows(state_, cells, trace)) visits = Flushed(decay * visits);
    state_[trace * cells + cell] += 1;
  }
  std::ranges::transform(state_, recalled.begin(),
                         [](float visits) { return visits == 0 ? 0 : std::log(1 + visits); });
}

void InputStream::RecallObservations(std::span<const float> observed, std::span<float> recalled) {
  const size_t width = observed.size();
  for (size_t i = 0; at_start_ && i < state_.size(); ++i) state_[i] = observed[i % width];
  std::ranges::copy(state_, recalled.begin());

  const std::vector<double>& decays = weights_->architecture.memory.decays;
  if (decays.empty()) {
    std::shift_right(state_.begin(), state_.end(), std::ssize(observed));
    std::ranges::copy(observed, state_.begin());
  }
  for (size_t trace = 0; trace < decays.size(); ++trace) {
    const auto decay = static_cast<float>(decays[trace]);
    float* values = &state_[trace * width];
    for (size_t i = 0; i < width; ++i) {
      values[i] = Flushed(decay * values[i] + (1 - decay) * observed[i]);
    }
  }
}

}  // namespace roam
