#include "learner/update/adam.h"

#include <cmath>

#include "core/base/vectorised.h"

namespace roam {
namespace {

// The moments of a unit that has died decay for ever, and subnormal numbers are slow.
float Flushed(double value) { return static_cast<float>(std::abs(value) < 1e-37 ? 0 : value); }

ROAM_VECTORISED void Advance(std::span<const float> gradient, double step_size, double root,
                             float* __restrict mean, float* __restrict square,
                             float* __restrict parameters) {
  for (size_t i = 0; i < gradient.size(); ++i) {
    const double g = gradient[i];
    const double m = Adam::kBeta1 * mean[i] + (1 - Adam::kBeta1) * g;
    const double v = Adam::kBeta2 * square[i] + (1 - Adam::kBeta2) * g * g;
    parameters[i] += static_cast<float>(step_size * m / (root * std::sqrt(v) + Adam::kEpsilon));
    mean[i] = Flushed(m);
    square[i] = Flushed(v);
  }
}

}  // namespace

AdamCorrection CorrectionAt(int64_t steps) {
  return {.mean = 1 / (1 - std::pow(Adam::kBeta1, static_cast<double>(steps))),
          .root = 1 / std::sqrt(1 - std::pow(Adam::kBeta2, static_cast<double>(steps)))};
}

void Adam::Ascend(std::span<const float> gradient, double learning_rate,
                  std::span<float> parameters) {
  const AdamCorrection correction = CorrectionAt(++steps);
  Advance(gradient, learning_rate * correction.mean, correction.root, mean.data(), square.data(),
          parameters.data());
}

}  // namespace roam
