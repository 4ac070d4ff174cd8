#include "learner/update/adam.h"

#include <cmath>

namespace roam {

AdamCorrection CorrectionAt(int64_t steps) {
  return {.mean = 1 / (1 - std::pow(Adam::kBeta1, static_cast<double>(steps))),
          .root = 1 / std::sqrt(1 - std::pow(Adam::kBeta2, static_cast<double>(steps)))};
}

void Adam::Ascend(std::span<const float> gradient, double learning_rate,
                  std::span<float> parameters) {
  const AdamCorrection correction = CorrectionAt(++steps);
  const double step_size = learning_rate * correction.mean;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const double g = gradient[i];
    const double m = kBeta1 * mean[i] + (1 - kBeta1) * g;
    const double v = kBeta2 * square[i] + (1 - kBeta2) * g * g;
    parameters[i] +=
        static_cast<float>(step_size * m / (correction.root * std::sqrt(v) + kEpsilon));
    mean[i] = static_cast<float>(m);
    square[i] = static_cast<float>(v);
  }
}

}  // namespace roam
