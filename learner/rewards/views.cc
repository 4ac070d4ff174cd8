#include "learner/rewards/views.h"

#include <algorithm>
#include <cmath>

namespace roam {
namespace {

constexpr double kNoise = 0.1;
constexpr double kIntensity = 0.05;
constexpr double kSmallestVariance = 1e-8;

}  // namespace

StateViews::StateViews(Points sample, std::optional<ImageShape> image)
    : image_(image), means_(image ? 1 : sample.dim), scales_(means_.size()) {
  const size_t axes = means_.size();
  const double weight = static_cast<double>(axes) / static_cast<double>(sample.values.size());
  for (size_t i = 0; i < sample.values.size(); ++i) means_[i % axes] += weight * sample.values[i];
  for (size_t i = 0; i < sample.values.size(); ++i) {
    const double offset = sample.values[i] - means_[i % axes];
    scales_[i % axes] += weight * offset * offset;
  }
  for (double& value : scales_) value = 1 / std::sqrt(std::max(value, kSmallestVariance));
}

void StateViews::Standardise(std::span<const float> state, std::span<float> view) const {
  for (size_t i = 0; i < state.size(); ++i) {
    const size_t axis = image_ ? 0 : i;
    view[i] = std::clamp(static_cast<float>((state[i] - means_[axis]) * scales_[axis]),
                         -InputStream::kLargestNormalised, InputStream::kLargestNormalised);
  }
}

InputTable StateViews::Plain(Points states) const {
  InputTable table;
  table.Resize(states.count(), states.dim);
  for (int64_t i = 0; i < states.count(); ++i)
    Standardise(states[i], Rows(table.rows, states.dim, i));
  return table;
}

InputTable StateViews::DisturbedPairs(Points states, int64_t pairs, Rng& rng) const {
  InputTable table;
  table.Resize(2 * pairs, states.dim);
  std::vector<float> plain(states.dim);
  for (int64_t row = 0; row < table.steps(); ++row) {
    if (row % 2 == 0) Standardise(states[rng.Below(states.count())], plain);
    Disturb(plain, rng, Rows(table.rows, states.dim, row));
  }
  return table;
}

void StateViews::Disturb(std::span<const float> plain, Rng& rng, std::span<float> view) const {
  if (!image_) {
    for (size_t i = 0; i < plain.size(); ++i)
      view[i] = static_cast<float>(plain[i] + kNoise * rng.Normal());
    return;
  }
  const auto [height, width, channels] = *image_;
  const int down = static_cast<int>(rng.Below(3)) - 1;
  const int right = static_cast<int>(rng.Below(3)) - 1;
  const auto gain = static_cast<float>(1 + kIntensity * rng.Normal());
  auto next = view.begin();
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const int source =
          std::clamp(y + down, 0, height - 1) * width + std::clamp(x + right, 0, width - 1);
      for (const float value : Rows(plain, channels, source)) *next++ = gain * value;
    }
  }
}

}  // namespace roam
