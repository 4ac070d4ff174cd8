#include "core/base/rollout/goal.h"

#include "core/base/status.h"

namespace roam {

bool Goal::Contains(std::span<const float> state_features) const {
  double squared_distance = 0;
  for (size_t i = 0; i < features.size(); ++i) {
    const double value = state_features[features[i]];
    if (!above.empty() && value < above[i]) return false;
    if (!below.empty() && value > below[i]) return false;
    if (!centre.empty()) squared_distance += (value - centre[i]) * (value - centre[i]);
  }
  return squared_distance <= radius * radius;
}

absl::Status Goal::Validate(int feature_width) const {
  if (features.empty() || (centre.empty() && above.empty() && below.empty())) {
    return BadInput("expected features, and for them a centre and radius, above, or below");
  }
  for (const int feature : features) {
    if (feature < 0 || feature >= feature_width) return BadInput("there is no feature ", feature);
  }
  for (const auto& [name, list] :
       {std::pair("centre", &centre), std::pair("above", &above), std::pair("below", &below)}) {
    if (list->empty() || list->size() == features.size()) continue;
    return BadInput("expected ", name, " to have a number for each of the ", features.size(),
                    " features, got ", list->size());
  }
  if (centre.empty() == (radius > 0)) return BadInput("a centre and a radius go together");
  for (size_t i = 0; i < above.size() && i < below.size(); ++i) {
    if (above[i] <= below[i]) continue;
    return BadInput("no state is above ", above[i], " and below ", below[i]);
  }
  return absl::OkStatus();
}

}  // namespace roam
