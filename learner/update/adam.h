#pragma once

#include <cstdint>
#include <span>

#include "core/base/floats.h"

namespace roam {

// Adam (Kingma and Ba, 2015), as gradient ascent. A plain value, so that it can be saved.
struct Adam {
  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.999;
  static constexpr double kEpsilon = 1e-8;

  int64_t steps = 0;
  Floats mean;
  Floats square;

  explicit Adam(int64_t size = 0) : mean(size), square(size) {}

  void Ascend(std::span<const float> gradient, double learning_rate, std::span<float> parameters);
};

// Step number `steps` moves a parameter by rate * `mean` * mean / (`root` * sqrt(square) +
// epsilon).
struct AdamCorrection {
  double mean;
  double root;
};
AdamCorrection CorrectionAt(int64_t steps);

}  // namespace roam
