#include "core/base/env/spec.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include <fnmatch.h>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "core/base/env/image_shape.h"
#include "core/base/formats/bytes.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

bool IsProper(const Interval& interval) {
  return std::isfinite(interval.length()) && interval.length() >= 0;
}

bool IsOrigin(const std::vector<double>& origin, int64_t width) {
  return (origin.empty() || std::ssize(origin) == width) &&
         std::ranges::all_of(origin, [](double x) { return std::isfinite(x); });
}

// The first of these patterns that matches anything decides what a name stands for.
std::vector<int> Matching(const std::vector<std::string>& features, const std::string& name) {
  std::vector<int> found;
  if (const auto same = std::ranges::find(features, name); same != features.end()) {
    return {static_cast<int>(same - features.begin())};
  }
  const std::string stem = absl::StrReplaceAll(name, {{"\\", "\\\\"}, {"[", "\\["}, {"?", "\\?"}});
  for (const std::string& pattern :
       {stem, stem + ".[xyz]", stem + ".*", "obs." + stem, "obs." + stem + ".*"}) {
    for (int i = 0; i < std::ssize(features); ++i) {
      if (fnmatch(pattern.c_str(), features[i].c_str(), 0) == 0) found.push_back(i);
    }
    if (!found.empty()) break;
  }
  return found;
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
  if (!IsOrigin(space.origin, elements))
    return BadInput("expected a finite origin for each element");
  int64_t choices = 0;
  for (int64_t i = 0; space.indices && i < elements; ++i) {
    if (space.low[i] != 0 || space.high[i] != std::floor(space.high[i]) ||
        space.high[i] >= static_cast<float>(kMaxWidth - choices)) {
      return BadInput("expected whole bounds from 0, and at most ", kMaxWidth, " choices in all");
    }
    choices += static_cast<int64_t>(space.high[i]) + 1;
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
    if (const std::optional<int> owner = cmp.walls_of;
        owner && (*owner < 0 || *owner >= &cmp - cmps.data() || cmps[*owner].walls_of ||
                  !cmp.walls.empty())) {
      return BadInput("CMP ", name, " must have its own walls, or those that an earlier CMP lists");
    }
  }
  if (!std::isfinite(total_weight) || total_weight <= 0) {
    return BadInput("the CMPs' weights must have a positive, finite sum");
  }
  return absl::OkStatus();
}

absl::Status ValidateEvaluation(const EnvSpec& spec) {
  const EvaluationSpec& evaluation = spec.evaluation;
  const auto is_feature = [&](int index) { return 0 <= index && index < spec.feature_width(); };
  if (evaluation.features.empty() || !std::ranges::all_of(evaluation.features, is_feature)) {
    return BadInput("the evaluation needs features numbered from 0 to ", spec.feature_width() - 1);
  }
  const std::vector<double>& scales = evaluation.feature_scales;
  if (!scales.empty() &&
      (scales.size() != evaluation.features.size() ||
       !std::ranges::all_of(scales, [](double x) { return std::isfinite(x) && x > 0; }))) {
    return BadInput("the evaluation needs a positive scale for each of its features, or none");
  }
  const int64_t particles = int64_t{evaluation.group_size} * evaluation.horizon;
  if (std::min({evaluation.episodes, evaluation.group_size, evaluation.horizon, evaluation.k}) <
          1 ||
      particles > std::numeric_limits<int32_t>::max() ||
      (evaluation.estimator != Estimator::kCounts && evaluation.k >= particles)) {
    return BadInput("the evaluation needs positive sizes, and k below the particles of a group");
  }
  if (evaluation.estimator != Estimator::kEncoder) return absl::OkStatus();
  return spec.CheckEncodable(evaluation.features.size());
}

}  // namespace

const std::vector<std::string>& EstimatorNames() {
  static const std::vector<std::string> kNames = {"knn", "counts", "encoder"};
  return kNames;
}

const std::string& NameOf(Estimator estimator) {
  return EstimatorNames()[static_cast<size_t>(estimator)];
}

std::vector<int> SpreadOfCmps(const EnvSpec& spec, int most) {
  const int64_t shown = std::min<int64_t>(std::ssize(spec.cmps), most);
  std::vector<int> cmps(shown);
  for (int64_t i = 0; i < shown; ++i) cmps[i] = static_cast<int>(i * std::ssize(spec.cmps) / shown);
  return cmps;
}

void EnvSpec::ShareWalls() {
  std::map<std::string_view, int> owners;
  for (int index = 0; index < std::ssize(cmps); ++index) {
    CmpSpec& cmp = cmps[index];
    if (cmp.walls_of) {
      // That CMP may have none, or have given its own up since.
      if (const CmpSpec& owner = cmps[*cmp.walls_of]; owner.walls.empty()) {
        cmp.walls_of = owner.walls_of;
      }
    } else if (!cmp.walls.empty()) {
      const auto [owner, first] = owners.try_emplace(AsBytes(cmp.walls), index);
      if (first) continue;
      cmp.walls = std::vector<Wall>();
      cmp.walls_of = owner->second;
    }
  }
}

absl::StatusOr<std::vector<int>> EnvSpec::FindFeatures(
    const std::vector<std::string>& names) const {
  std::vector<int> found;
  for (const std::string& name : names) {
    std::vector<int> matches = Matching(features, name);
    if (matches.empty() && !absl::SimpleAtoi(name, &matches.emplace_back())) {
      return BadInput("unknown feature ", Quoted(name), "; ", Suggestion(name, features),
                      model_hash.empty() ? "" : "; bodies and sites belong in env.extra_features");
    }
    for (const int index : matches) {
      if (index < 0 || index >= feature_width())
        return BadInput("expected a feature from 0 to ", feature_width() - 1, ", got ", index);
      if (std::ranges::count(found, index) > 0)
        return BadInput("expected each feature once, got ", Quoted(name), " again");
      found.push_back(index);
    }
  }
  return found;
}

absl::StatusOr<std::vector<int>> EnvSpec::FindCmps(const std::vector<std::string>& names) const {
  std::vector<std::string> known(cmps.size());
  std::ranges::transform(cmps, known.begin(), &CmpSpec::name);
  std::vector<int> found;
  for (const std::string& name : names) {
    const size_t before = found.size();
    for (int cmp = 0; cmp < std::ssize(cmps); ++cmp) {
      const auto is_bin = [&](const CmpParameter& parameter) {
        return known[cmp].starts_with(absl::StrCat(name, " ", parameter.name, "="));
      };
      if (known[cmp] == name || std::ranges::any_of(cmps[cmp].parameters, is_bin))
        found.push_back(cmp);
    }
    if (found.size() == before)
      return BadInput("unknown CMP ", Quoted(name), "; ", Suggestion(name, known));
  }
  return found;
}

absl::Status EnvSpec::CheckEncodable(size_t count) const {
  const ImageShape image = observation.image() ? ImageShape::From(observation.shape) : ImageShape();
  if (std::min(image.height, image.width) < kSmallestImageSide) {
    return BadInput("the encoder needs observations that are images of at least ",
                    kSmallestImageSide, " by ", kSmallestImageSide);
  }
  if (std::cmp_not_equal(count, observation.width())) {
    return BadInput("the encoder needs ", observation.width(),
                    " features, one for each number of the image, got ", count);
  }
  return absl::OkStatus();
}

absl::Status EnvSpec::Validate() const {
  ROAM_RETURN_IF_ERROR(InContext("observation space", ValidateSpace(observation)));
  ROAM_RETURN_IF_ERROR(InContext("action space", ValidateSpace(action)));
  ROAM_RETURN_IF_ERROR(ValidateCmps(cmps));
  if (features.empty() || features.size() > kMaxWidth) {
    return BadInput("expected 1 to ", kMaxWidth, " features, got ", features.size());
  }
  ROAM_RETURN_IF_ERROR(ValidateEvaluation(*this));
  const auto is_feature = [&](int index) { return 0 <= index && index < feature_width(); };
  const auto is_limit = [&](const Limit& limit) {
    return is_feature(limit.feature) && limit.allowed.length() >= 0;
  };
  if (std::ranges::any_of(goal_inputs, [&](int i) { return i < 0 || i >= observation.width(); })) {
    return BadInput("a goal input lies outside the observation");
  }
  if (observation.indices || !action.origin.empty()) {
    return BadInput("only actions can be indices, and only observations have an origin");
  }
  if (!IsOrigin(feature_origin, feature_width()) || !is_feature(success.value_or(0)) ||
      !std::ranges::all_of(limits, is_limit)) {
    return BadInput("the features' origin, the success or a limit does not fit the features");
  }
  if (coverage) {
    for (const HeatmapAxis& axis : {coverage->horizontal, coverage->vertical}) {
      if (axis.feature < 0 || axis.feature >= feature_width() ||
          !std::isnormal(axis.range.length()) || axis.bins < 1 || axis.bins > kMaxBins ||
          coverage->bins_within < 1) {
        return BadInput("coverage needs an area, and axes with a feature, a range and 1 to ",
                        kMaxBins, " bins");
      }
    }
  }
  if (heatmap) {
    for (const HeatmapAxis& axis : {heatmap->horizontal, heatmap->vertical}) {
      if (!is_feature(axis.feature) || !IsProper(axis.range) || axis.bins < 1 ||
          axis.bins > kMaxBins) {
        return BadInput("a heatmap axis needs a feature, a range and 1 to ", kMaxBins, " bins");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace roam
