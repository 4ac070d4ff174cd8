#include "learner/replay/statistics.h"

#include <algorithm>
#include <cmath>

namespace roam {
namespace {

constexpr double kSmallestDeviation = 1e-4;

void Widen(Interval& range, double value) {
  range = {.low = std::min(range.low, value), .high = std::max(range.high, value)};
}

}  // namespace

void ReplayStatistics::Add(std::span<const Episode> episodes) {
  for (const Episode& episode : episodes) {
    inputs_.resize(episode.observations.size() / (episode.steps + 1));
    for (auto value = episode.observations.begin(); value != episode.observations.end();) {
      const double share = 1 / ++count_;
      for (Input& input : inputs_) {
        const double gap = *value - input.mean;
        input.mean += share * gap;
        input.squares += gap * (*value - input.mean);
        Widen(input.range, *value++);
      }
    }
    for (const float value : episode.paid) Widen(paid_, value);
  }
}

void ReplayStatistics::Apply(const Space& observation, PolicyWeights& policy) const {
  const size_t width = inputs_.size();
  for (size_t i = 0; i < width && policy.architecture.normalised; ++i) {
    double mean = inputs_[i].mean;
    double deviation = std::sqrt(inputs_[i].squares / count_);
    // Waves would slide with every change of the moments, so they take a uniform variable's.
    const Interval bounds = {.low = observation.low[i], .high = observation.high[i]};
    if (policy.architecture.octaves > 0 && IsBounded(bounds.low, bounds.high)) {
      mean = bounds.middle();
      deviation = bounds.length() / std::sqrt(12);
    }
    policy.normaliser[i] = static_cast<float>(mean);
    policy.normaliser[width + i] = static_cast<float>(1 / std::max(deviation, kSmallestDeviation));
    if (!policy.architecture.clipped) continue;
    policy.seen[i] = static_cast<float>(inputs_[i].range.low);
    policy.seen[width + i] = static_cast<float>(inputs_[i].range.high);
  }
}

double ReplayStatistics::PayScale() const {
  const double largest = std::max(-paid_.low, paid_.high);
  return largest > 0 ? largest : 1;
}

}  // namespace roam
