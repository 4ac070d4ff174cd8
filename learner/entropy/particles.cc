#include "learner/entropy/particles.h"

#include <algorithm>

#include "core/base/rollout/episodes.h"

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

std::vector<float> ParticleSpace::Extract(const Trajectories& batch) const {
  std::vector<float> particles = Extract(batch.features, batch.feature_width);
  if (objects.empty()) return particles;
  for (const Segment& episode : CutAtEndings(batch)) {
    for (const int axis : objects) {
      const float start = particles[episode.first_row * dim() + axis];
      for (int64_t row = episode.first_row; row <= episode.last_row(); ++row) {
        float& value = particles[row * dim() + axis];
        value = static_cast<float>(object_scale * (value - start));
      }
    }
  }
  return particles;
}

}  // namespace roam
