#include "learner/entropy/measure.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/base/config/key_error.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "learner/entropy/neighbours/backends.h"

namespace roam {
namespace {

absl::StatusOr<std::vector<Interval>> ChooseLimits(const AlgorithmConfig& config, size_t dim) {
  std::vector<Interval> limits;
  if (config.feature_low.empty() && config.feature_high.empty()) return limits;
  limits.resize(dim, {.low = -HUGE_VAL, .high = HUGE_VAL});
  for (const auto& [key, given, end] :
       {std::tuple("algorithm.feature_low", &config.feature_low, &Interval::low),
        std::tuple("algorithm.feature_high", &config.feature_high, &Interval::high)}) {
    if (given->size() > 1 && given->size() != dim) {
      return KeyError(key, absl::StrCat("expected one number, or one for each of the ", dim,
                                        " features, got ", given->size()));
    }
    for (size_t i = 0; i < dim && !given->empty(); ++i)
      limits[i].*end = (*given)[i % given->size()];
  }
  if (std::ranges::all_of(limits, [](Interval limit) { return limit.length() > 0; })) return limits;
  return KeyError("algorithm.feature_high", "expected each above its algorithm.feature_low");
}

absl::StatusOr<ParticleSpace> ChooseFeatures(const AlgorithmConfig& config, const EnvSpec& spec) {
  const absl::StatusOr<std::vector<int>> named = spec.FindFeatures(config.features);
  if (!named.ok()) return KeyError("algorithm.features", named.status().message());
  ParticleSpace space{.features = *named, .scales = config.feature_scales};
  if (space.features.empty()) {
    space.features = spec.evaluation.features;
    if (space.scales.empty()) space.scales = spec.evaluation.feature_scales;
  }
  if (!space.scales.empty() && space.scales.size() != space.features.size()) {
    return KeyError("algorithm.feature_scales",
                    absl::StrCat("expected one scale for each of the ", space.dim(),
                                 " features, got ", space.scales.size()));
  }
  const absl::StatusOr<std::vector<int>> objects = spec.FindFeatures(config.objects);
  if (!objects.ok()) return KeyError("algorithm.objects", objects.status().message());
  for (const int feature : *objects) {
    const auto axis = std::ranges::find(space.features, feature);
    if (axis == space.features.end()) {
      return KeyError("algorithm.objects",
                      absl::StrCat("expected features that entropy is measured on, got ",
                                   Quoted(spec.features[feature])));
    }
    space.objects.push_back(static_cast<int>(axis - space.features.begin()));
  }
  space.object_scale = config.object_scale;
  ROAM_ASSIGN_OR_RETURN(space.limits, ChooseLimits(config, space.features.size()));
  for (size_t i = 0; i < space.limits.size(); ++i) {
    const double origin = spec.OriginOf(space.features[i]);
    space.limits[i] = {.low = space.limits[i].low - origin, .high = space.limits[i].high - origin};
  }
  return space;
}

}  // namespace

EntropyMeasure::EntropyMeasure(Options options, const Space& observation)
    : options_(std::move(options)) {
  if (options_.estimator == Estimator::kEncoder) {
    encoder_.emplace(observation, options_.features, options_.encoder_seed);
  }
  search_ = MakeSearch(options_.neighbours, options_.group_steps, dim(), options_.device);
}

absl::StatusOr<EntropyMeasure> EntropyMeasure::For(const RunConfig& config, const EnvSpec& spec,
                                                   Device device) {
  const AlgorithmConfig& algorithm = config.algorithm;
  ROAM_ASSIGN_OR_RETURN(const ParticleSpace space, ChooseFeatures(algorithm, spec));
  const Estimator estimator = algorithm.estimator.value_or(spec.evaluation.estimator);
  const absl::Status encodable = spec.CheckEncodable(space.dim());
  if (estimator == Estimator::kEncoder && !encodable.ok()) {
    return KeyError(algorithm.estimator ? "algorithm.estimator" : "algorithm.features",
                    absl::StrCat(encodable.message(),
                                 "; algorithm.estimator knn or counts takes any features"));
  }
  if (estimator != Estimator::kKnn && !space.objects.empty()) {
    return KeyError("algorithm.objects", "expected none unless algorithm.estimator is knn");
  }
  if (estimator != Estimator::kCounts && algorithm.count_start) {
    return KeyError("algorithm.count_start", "expected false unless algorithm.estimator is counts");
  }
  const int64_t particles = int64_t{config.rollout.group_size} * config.rollout.horizon;
  if (estimator != Estimator::kCounts && algorithm.k >= particles) {
    return KeyError(
        "algorithm.k",
        absl::StrCat("expected fewer than the ", particles,
                     " particles of a group (rollout.group_size x rollout.horizon), got ",
                     algorithm.k));
  }
  return EntropyMeasure({.estimator = estimator,
                         .features = space,
                         .group_steps = particles,
                         .k = algorithm.k,
                         .min_radius = algorithm.min_radius,
                         .count_start = algorithm.count_start,
                         .neighbours = algorithm.neighbours,
                         .encoder_seed = static_cast<uint64_t>(config.seed),
                         .device = device},
                        spec.observation);
}

absl::StatusOr<std::vector<float>> EntropyMeasure::Particles(const RolloutPlan& plan,
                                                             const Trajectories& batch,
                                                             ThreadPool& pool) const {
  if (encoder_) return encoder_->Encode(plan, batch, pool);
  return options_.features.Extract(batch);
}

std::vector<float> EntropyMeasure::Starts(const Trajectories& batch) const {
  if (!options_.count_start) return {};
  return options_.features.Extract(batch.start_features, batch.feature_width);
}

absl::StatusOr<GroupDensities> EntropyMeasure::Densities(std::span<const float> particles,
                                                         int groups, ThreadPool& pool,
                                                         std::span<const float> starts) const {
  GroupDensities densities(groups);
  const auto count = [&](int64_t group) {
    std::vector<float> own;
    for (const std::span<const float> part : {particles, starts}) {
      std::ranges::copy(Rows(part, std::ssize(part) / groups, group), std::back_inserter(own));
    }
    densities[group] = GroupDensity::ByCounts({.values = own, .dim = dim()});
    return absl::OkStatus();
  };
  const auto estimate = [&](int64_t group, Points own, Neighbours neighbours) {
    densities[group] = GroupDensity::ByNeighbours(own, std::move(neighbours), options_.min_radius);
  };
  ROAM_RETURN_IF_ERROR(options_.estimator == Estimator::kCounts
                           ? pool.ForEach(groups, count)
                           : search_->FindInGroups({.values = particles, .dim = dim()}, groups,
                                                   options_.k, pool, estimate));
  return densities;
}

// Copies of a particle form a heap, which ResolveHeaps() treats as one particle of their weight.
absl::StatusOr<GroupDensities> EntropyMeasure::DensitiesOfVisits(
    const RolloutPlan& plan, const Trajectories& batch, std::span<const float> particles,
    const std::vector<int64_t>& counted, ThreadPool& pool) const {
  const int64_t group_steps = batch.steps() / plan.groups();
  std::vector<int64_t> standing(plan.groups());
  std::vector<float> visits;
  for (int64_t row = 0; row < batch.steps(); ++row) {
    if (counted[row] == row) continue;
    if (visits.empty()) visits.assign(particles.begin(), particles.end());
    std::ranges::copy(Rows(particles, dim(), counted[row]), Rows(visits, dim(), row).begin());
    ++standing[row / group_steps];
  }
  ROAM_ASSIGN_OR_RETURN(GroupDensities groups, Densities(visits.empty() ? particles : visits,
                                                         plan.groups(), pool, Starts(batch)));
  for (int i = 0; i < plan.groups(); ++i) {
    GroupDensity& group = groups[i];
    if (standing[i] == 0 || group.k == 0) continue;
    group.coincident = std::max<int64_t>(0, group.coincident - standing[i] - plan.group_size);
    if (standing[i] < group_steps - plan.group_size) continue;
    // Nothing has moved, so the distances between the heaps are those of the starts, which no
    // action has earned.
    std::ranges::fill(group.surprisals, LogUnitBall(dim()) + dim() * std::log(options_.min_radius));
  }
  return groups;
}

}  // namespace roam
