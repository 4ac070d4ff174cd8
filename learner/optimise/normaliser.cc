#include "learner/optimise/normaliser.h"

#include <algorithm>
#include <cmath>

namespace roam {
namespace {

constexpr double kSmallestVariance = 1e-8;

}  // namespace

void UpdateNormaliser(const Trajectories& batch, const std::vector<Stretch>& stretches, int batches,
                      PolicyWeights& policy) {
  if (policy.normaliser.empty()) return;
  const int width = batch.observation_width;
  const std::span<float> mean = std::span(policy.normaliser).first(width);
  const std::span<float> scale = std::span(policy.normaliser).last(width);
  std::vector<double> sums(width);
  std::vector<double> squares(width);
  double count = 0;
  for (const Stretch& stretch : stretches) {
    count += stretch.steps;
    for (int64_t row = stretch.first_row; row <= stretch.last_row(); ++row) {
      for (int i = 0; i < width; ++i) {
        const double offset = double{batch.observations[row * width + i]} - mean[i];
        sums[i] += offset;
        squares[i] += offset * offset;
      }
    }
  }
  const double share = 1.0 / batches;
  for (int i = 0; i < width; ++i) {
    const double shift = share * sums[i] / count;
    const double variance =
        (1 - share) / (double{scale[i]} * scale[i]) + share * squares[i] / count - shift * shift;
    mean[i] += static_cast<float>(shift);
    scale[i] = static_cast<float>(1 / std::sqrt(std::max(variance, kSmallestVariance)));
  }
}

}  // namespace roam
