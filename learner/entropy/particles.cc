#include "learner/entropy/particles.h"

#include <algorithm>

namespace roam {

std::vector<float> ParticleSpace::Extract(std::span<const float> rows, int width) const {
  std::vector<float> particles;
  particles.reserve(rows.size() / width * dim());
  for (size_t row = 0; row < rows.size(); row += width) {
    for (int axis = 0; axis < dim(); ++axis) {
      double value = rows[row + features[axis]];
      if (!limits.empty()) value = std::clamp(value, limits[axis].low, limits[axis].high);
      particles.push_back(static_cast<float>(value * (scales.empty() ? 1 : scales[axis])));
    }
  }
  return particles;
}

}  // namespace roam
