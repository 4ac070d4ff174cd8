#include "core/base/env/spec.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr int kMaxBins = 1000;

bool IsProper(const Interval& interval) {
  return std::isfinite(interval.length()) && interval.length() >= 0;
}

absl::Status ValidateSpace(const Space& space) {
  if (space.discrete()) {
    if (space.choices > kMaxWidth) return BadInput("more than ", kMaxWidth, " choices");
    return absl::OkStatus();
  }
  int64_t elements = 1;
  for (const int side : space.shape) {
    elements *= side;
    if (elements < 1 || elements > kMaxWidth) {
      return BadInput("expected a shape of 1 to ", kMaxWidth, " elements");
    }
  }
  if (std::ssize(space.low) != elements || std::ssize(space.high) != elements) {
    return BadInput("expected ", elements, " lower and upper bounds, got ", space.low.size(),
                    " and ", space.high.size());
  }
  if (!std::ranges::equal(space.low, space.high, std::less_equal())) {
    return BadInput("a lower bound is not below its upper bound");
  }
  return absl::OkStatus();
}

absl::Status ValidateCmps(const std::vector<CmpSpec>& cmps) {
  if (cmps.empty() || cmps.size() > kMaxCmps) {
    return BadInput("expected 1 to ", kMaxCmps, " CMPs, got ", cmps.size());
  }
  std::set<std::string_view> names;
  double total_weight = 0;
  for (const CmpSpec& cmp : cmps) {
    const std::string name = Quoted(cmp.name);
    if (cmp.name.empty() || !names.insert(cmp.name).second) {
      return BadInput("the CMP name ", name, " is empty or used twice");
    }
    if (cmp.weight < 0) return BadInput("CMP ", name, " has a negative weight");
    total_weight += cmp.weight;
    if (!std::ranges::all_of(cmp.parameters, IsProper, &CmpParameter::range) ||
        !std::ranges::all_of(cmp.walls, IsProper, &Wall::horizontal) ||
        !std::ranges::all_of(cmp.walls, IsProper, &Wall::vertical)) {
      return BadInput("CMP ", name, " has a parameter or wall whose range is empty or not finite");
    }
  }
  if (!std::isfinite(total_weight) || total_weight <= 0) {
    return BadInput("the CMPs' weights must have a positive, finite sum");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status EnvSpec::Validate() const {
  ROAM_RETURN_IF_ERROR(InContext("observation space", ValidateSpace(observation)));
  ROAM_RETURN_IF_ERROR(InContext("action space", ValidateSpace(action)));
  ROAM_RETURN_IF_ERROR(ValidateCmps(cmps));
  if (features.empty() || features.size() > kMaxWidth) {
    return BadInput("expected 1 to ", kMaxWidth, " features, got ", features.size());
  }
  const auto is_feature = [&](int index) { return 0 <= index && index < feature_width(); };
  if (evaluation.features.empty() || !std::ranges::all_of(evaluation.features, is_feature)) {
    return BadInput("the evaluation needs features numbered from 0 to ", feature_width() - 1);
  }
  if (std::min({evaluation.episodes, evaluation.group_size, evaluation.horizon, evaluation.k}) <
          1 ||
      evaluation.k >= int64_t{evaluation.group_size} * evaluation.horizon) {
    return BadInput("the evaluation needs positive sizes, and k below the particles of a group");
  }
  if (heatmap) {
    for (const HeatmapAxis& axis : {heatmap->horizontal, heatmap->vertical}) {
      if (!is_feature(axis.feature) || !IsProper(axis.range) || axis.range.length() == 0 ||
          axis.bins < 1 || axis.bins > kMaxBins) {
        return BadInput("a heatmap axis needs a feature, a range and 1 to ", kMaxBins, " bins");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace roam
