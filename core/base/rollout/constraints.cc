#include "core/base/rollout/constraints.h"

#include <algorithm>

#include "core/base/rollout/episodes.h"

namespace roam {

bool Constraints::Allow(std::span<const float> features) const {
  // Features have been rounded to float32, so one that rests on its bound may lie just beyond.
  return std::ranges::all_of(limits, [&](const Limit& limit) {
    const float value = features[limit.feature];
    return static_cast<float>(limit.allowed.low) <= value &&
           value <= static_cast<float>(limit.allowed.high);
  });
}

std::vector<uint8_t> Constraints::Violations(const Trajectories& batch) const {
  std::vector<uint8_t> violations(batch.steps());
  for (int64_t row = 0; row < batch.steps() && !empty(); ++row) {
    violations[row] = Allow(Rows(batch.features, batch.feature_width, row)) ? 0 : 1;
  }
  return violations;
}

std::vector<int64_t> CountedRows(const Trajectories& batch, const Constraints& constraints) {
  const std::vector<uint8_t> violations = constraints.Violations(batch);
  std::vector<int64_t> counted(batch.steps());
  for (int trajectory = 0; trajectory < batch.count; ++trajectory) {
    const Segment life = FirstLife(batch, trajectory);
    int64_t place = life.first_row;
    for (int64_t row = life.first_row; row < life.first_row + batch.horizon; ++row) {
      if (row <= life.last_row() && violations[row] == 0) place = row;
      counted[row] = place;
    }
  }
  return counted;
}

}  // namespace roam
