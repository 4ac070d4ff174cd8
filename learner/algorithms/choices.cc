#include "learner/algorithms/choices.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/base/config/key_error.h"
#include "core/base/policy/policy_file.h"
#include "core/base/status.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"
#include "learner/algorithms/memory.h"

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
  ROAM_ASSIGN_OR_RETURN(space.limits, ChooseLimits(config, space.features.size()));
  return space;
}

absl::StatusOr<EntropyMeasure> ChooseMeasure(const RunConfig& config, const EnvSpec& spec,
                                             const ParticleSpace& space) {
  const AlgorithmConfig& algorithm = config.algorithm;

  const Estimator estimator = algorithm.estimator.value_or(spec.evaluation.estimator);
  const absl::Status encodable = spec.CheckEncodable(space.dim());
  if (estimator == Estimator::kEncoder && !encodable.ok()) {
    return KeyError(algorithm.estimator ? "algorithm.estimator" : "algorithm.features",
                    absl::StrCat(encodable.message(),
                                 "; algorithm.estimator knn or counts takes any features"));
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
  return EntropyMeasure(estimator,
                        {.space = space,
                         .group_size = config.rollout.group_size,
                         .k = algorithm.k,
                         .min_radius = algorithm.min_radius,
                         .count_start = algorithm.count_start},
                        spec.observation, config.seed);
}

absl::Status CheckMethod(const RunConfig& config, const EnvSpec& spec, int dim) {
  const AlgorithmConfig& algorithm = config.algorithm;
  const bool maxent = algorithm.method == Method::kMaxEnt;
  if (config.policy.normalise && (algorithm.mepol() || maxent)) {
    return KeyError("policy.normalise",
                    "expected false unless algorithm.name is alpha-ppo, re3 or apt");
  }
  if (maxent && algorithm.components > dim) {
    return KeyError("algorithm.components", absl::StrCat("expected at most the ", dim,
                                                         " features, got ", algorithm.components));
  }
  if (const int64_t most = MostMembers(config.policy.ArchitectureFor(spec));
      MixtureSize(config) > most) {
    return KeyError("epochs", absl::StrCat("the mixture would have ", MixtureSize(config),
                                           " policies, and a file holds at most ", most,
                                           "; lower this or raise algorithm.member_epochs"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckPolicy(const PolicyConfig& policy, const EnvSpec& spec) {
  const size_t targets = policy.prefit.target.size();
  if (!spec.action.discrete() && targets != 1 && std::cmp_not_equal(targets, spec.action.width())) {
    return KeyError("policy.prefit.target",
                    absl::StrCat("expected one number, or one for each of the ",
                                 spec.action.width(), " action axes, got ", targets));
  }
  if (!policy.convolution.empty() && !spec.observation.image()) {
    return KeyError("policy.convolution.filters",
                    "expected none, since the observation is not an image");
  }
  const PolicyArchitecture architecture = policy.ArchitectureFor(spec);
  if (architecture.memory.over_cells && !spec.observation.discrete()) {
    const absl::Status valid = architecture.memory.ValidateGrid(architecture.observation_width);
    if (!valid.ok()) return KeyError("policy.traces", valid.message());
  }
  const absl::Status fits = architecture.convolution.Validate();
  return fits.ok() ? fits : KeyError("policy.convolution", fits.message());
}

absl::StatusOr<Device> DeviceFor(const RunConfig& config) {
  const bool threads_only = config.learner.engine == EngineKind::kThreads;
  if (threads_only && config.device.starts_with("cuda")) {
    return KeyError("learner.engine", "expected auto or tensors with a CUDA device, got threads");
  }
  absl::StatusOr<Device> device = ChooseDevice(config.device);
  if (!device.ok()) {
    return KeyError("device", absl::StrCat("cannot use ", Quoted(config.device), ": ",
                                           device.status().message()));
  }
  return threads_only ? Device() : device;
}

Compute ComputeFor(const RunConfig& config, Device device, ThreadPool& pool) {
  const bool tensors = device.cuda() || config.learner.engine == EngineKind::kTensors;
  return {.pool = &pool, .tensors = tensors ? std::optional(device) : std::nullopt};
}

absl::StatusOr<Choices> CheckAndChoose(const RunConfig& config, const EnvSpec& spec, int threads) {
  ROAM_ASSIGN_OR_RETURN(const ParticleSpace features, ChooseFeatures(config.algorithm, spec));
  ROAM_ASSIGN_OR_RETURN(EntropyMeasure measure, ChooseMeasure(config, spec, features));
  ROAM_RETURN_IF_ERROR(CheckPolicy(config.policy, spec));
  ROAM_RETURN_IF_ERROR(CheckMethod(config, spec, features.dim()));
  ROAM_RETURN_IF_ERROR(
      CheckMemory(config, spec, measure.options.space.dim(), threads, UsableMemoryBytes()));
  ROAM_ASSIGN_OR_RETURN(const Device device, DeviceFor(config));
  std::optional<ImageShape> image;
  if (measure.encoder) image = ImageShape::From(spec.observation.shape);
  return Choices{
      .measure = std::move(measure), .features = features, .image = image, .device = device};
}

}  // namespace roam
