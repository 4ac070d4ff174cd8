#include "learner/algorithms/algorithm.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/base/config/key_error.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"
#include "learner/algorithms/memory.h"
#include "learner/algorithms/mepol.h"
#include "learner/knn/backends.h"
#include "learner/tensor/tensor_engine.h"
#include "learner/update/cpu_engine.h"

namespace roam {
namespace {

absl::StatusOr<int> FindFeature(const std::string& name, const EnvSpec& spec) {
  const auto named = std::ranges::find(spec.features, name);
  if (named != spec.features.end()) return static_cast<int>(named - spec.features.begin());
  if (int index = 0; absl::SimpleAtoi(name, &index)) {
    if (0 <= index && index < spec.feature_width()) return index;
    return BadInput("expected a feature from 0 to ", spec.feature_width() - 1, ", got ", index);
  }
  return BadInput("unknown feature ", Quoted(name), "; ", Suggestion(name, spec.features));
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
  if (space.features.empty()) space.features = spec.evaluation.features;
  if (!space.scales.empty() && space.scales.size() != space.features.size()) {
    return KeyError("algorithm.feature_scales",
                    absl::StrCat("expected one scale for each of the ", space.dim(),
                                 " features, got ", space.scales.size()));
  }
  return space;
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

std::unique_ptr<UpdateEngine> MakeEngine(const RunConfig& config, const ParticleSpace& space,
                                         Device device, ThreadPool& pool) {
  UpdateEngine::Options options{
      .entropy = {.space = space,
                  .group_size = config.rollout.group_size,
                  .k = config.algorithm.k,
                  .min_radius = config.algorithm.min_radius},
      .alpha = config.algorithm.alpha,
      .activation_cache_bytes = config.learner.activation_cache_mb * int64_t{1'000'000}};
  const NeighbourBackend backend = config.algorithm.neighbours;
  const int64_t particles = int64_t{config.rollout.group_size} * config.rollout.horizon;
  if (!device.cuda() && config.learner.engine != EngineKind::kTensors) {
    return MakeCpuEngine(std::move(options), MakeSearch(backend, particles, space.dim()), pool);
  }
  const auto warn = [device](int64_t elements) {
    Warn(device.name(), " ran out of memory; going on in chunks of ", elements,
         " numbers, which round differently from larger ones");
  };
  return MakeTensorEngine(std::move(options), {.device = device, .on_smaller_chunks = warn},
                          MakeTensorSearch(backend, particles, space.dim(), device, pool));
}

// What the config comes to in this environment and on this machine.
struct Choices {
  ParticleSpace space;
  Device device;
};

absl::StatusOr<Choices> CheckAndChoose(const RunConfig& config, const EnvSpec& spec, int threads) {
  ROAM_ASSIGN_OR_RETURN(const ParticleSpace space, ChooseFeatures(config.algorithm, spec));
  const size_t targets = config.policy.prefit.target.size();
  if (!spec.action.discrete() && targets != 1 && std::cmp_not_equal(targets, spec.action.width())) {
    return KeyError("policy.prefit.target",
                    absl::StrCat("expected one number, or one for each of the ",
                                 spec.action.width(), " action axes, got ", targets));
  }
  ROAM_RETURN_IF_ERROR(CheckMemory(config, spec, space.dim(), threads, UsableMemoryBytes()));
  ROAM_ASSIGN_OR_RETURN(const Device device, DeviceFor(config));
  return Choices{.space = space, .device = device};
}

}  // namespace

absl::Status CheckAlgorithm(const RunConfig& config, const EnvSpec& spec, int threads) {
  return CheckAndChoose(config, spec, threads).status();
}

absl::StatusOr<std::unique_ptr<Algorithm>> MakeAlgorithm(const RunConfig& config,
                                                         const EnvSpec& spec, ThreadPool& pool) {
  ROAM_ASSIGN_OR_RETURN(const Choices choices, CheckAndChoose(config, spec, pool.threads()));
  const auto& [space, device] = choices;
  Log("learning on ", device.name(), config.device == "auto" ? " (device: auto)" : "", " with ",
      Counted(pool.threads(), "thread"));
  return MakeMepol(config, spec, MakeEngine(config, space, device, pool), pool);
}

}  // namespace roam
