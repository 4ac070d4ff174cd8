#include "learner/algorithms/choices.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/base/config/key_error.h"
#include "core/base/status.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"
#include "learner/algorithms/memory.h"

namespace roam {
namespace {

absl::StatusOr<int> FindFeature(const std::string& name, const EnvSpec& spec) {
  const auto named = std::ranges::find(spec.features, name);
  if (named != spec.features.end()) return static_cast<int>(named - spec.features.begin());
  if (int index = 0; absl::SimpleAtoi(name, &index)) {
    if (0 <= index && index < spec.feature_width()) return index;
    return BadInput("expected a feature from 0 to ", spec.feature_width() - 1, ", got ", index);
  }
  return BadInput("unknown feature ", Quoted(name), "; ", Suggestion(name, spec.features),
                  spec.model_hash.empty() ? "" : "; bodies and sites belong in env.features");
}

absl::StatusOr<ParticleSpace> ChooseFeatures(const AlgorithmConfig& config, const EnvSpec& spec) {
  ParticleSpace space{.features = {}, .scales = config.feature_scales};
  for (const std::string& name : config.features) {
    const absl::StatusOr<int> index = FindFeature(name, spec);
    if (!index.ok()) return KeyError("algorithm.features", index.status().message());
    if (std::ranges::count(space.features, *index) > 0) {
      return KeyError("algorithm.features",
                      absl::StrCat("expected each feature once, got ", Quoted(name), " again"));
    }
    space.features.push_back(*index);
  }
  if (space.features.empty()) {
    space.features = spec.evaluation.features;
    if (space.scales.empty()) space.scales = spec.evaluation.feature_scales;
  }
  if (!space.scales.empty() && space.scales.size() != space.features.size()) {
    return KeyError("algorithm.feature_scales",
                    absl::StrCat("expected one scale for each of the ", space.dim(),
                                 " features, got ", space.scales.size()));
  }
  return space;
}

absl::StatusOr<EntropyMeasure> ChooseMeasure(const RunConfig& config, const EnvSpec& spec) {
  const AlgorithmConfig& algorithm = config.algorithm;
  ROAM_ASSIGN_OR_RETURN(const ParticleSpace space, ChooseFeatures(algorithm, spec));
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
  const absl::Status fits = policy.ArchitectureFor(spec).convolution.Validate();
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

}  // namespace

absl::StatusOr<Choices> CheckAndChoose(const RunConfig& config, const EnvSpec& spec, int threads) {
  ROAM_ASSIGN_OR_RETURN(EntropyMeasure measure, ChooseMeasure(config, spec));
  ROAM_RETURN_IF_ERROR(CheckPolicy(config.policy, spec));
  ROAM_RETURN_IF_ERROR(
      CheckMemory(config, spec, measure.options.space.dim(), threads, UsableMemoryBytes()));
  ROAM_ASSIGN_OR_RETURN(const Device device, DeviceFor(config));
  return Choices{.measure = std::move(measure), .device = device};
}

}  // namespace roam
