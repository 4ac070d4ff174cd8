#include "core/base/env/spec.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/base/formats/bytes.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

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
    auto index = static_cast<int>(std::ranges::find(features, name) - features.begin());
    if (index == feature_width() && !absl::SimpleAtoi(name, &index)) {
      return BadInput("unknown feature ", Quoted(name), "; ", Suggestion(name, features),
                      model_hash.empty() ? "" : "; bodies and sites belong in env.features");
    }
    if (index < 0 || index >= feature_width())
      return BadInput("expected a feature from 0 to ", feature_width() - 1, ", got ", index);
    if (std::ranges::count(found, index) > 0)
      return BadInput("expected each feature once, got ", Quoted(name), " again");
    found.push_back(index);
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
  constexpr int kSmallestSide = 7;
  if (!observation.image() ||
      std::min(observation.shape[0], observation.shape[1]) < kSmallestSide) {
    return BadInput("the encoder needs observations that are images of at least ", kSmallestSide,
                    " by ", kSmallestSide);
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
  if (heatmap) {
    for (const HeatmapAxis& axis : {heatmap->horizontal, heatmap->vertical}) {
      if (axis.feature < 0 || axis.feature >= feature_width() || !IsProper(axis.range) ||
          axis.range.length() == 0 || axis.bins < 1 || axis.bins > kMaxBins) {
        return BadInput("a heatmap axis needs a feature, a range and 1 to ", kMaxBins, " bins");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace roam
