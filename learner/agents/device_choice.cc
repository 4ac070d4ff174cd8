#include "learner/agents/device_choice.h"

#include "core/base/config/key_error.h"
#include "learner/entropy/neighbours/backends.h"

namespace roam {
namespace {

// In multiply-adds. Below these, a few cores are done before a GPU has been told what to do.
constexpr double kSmallestGpuStep = 5e7;
constexpr double kSmallestGpuSearch = 2e10;

}  // namespace

bool GainsFromGpu(const AgentRecipe& recipe, const Setup& setup) {
  const auto steps = static_cast<double>(setup.config.StepsPerBatch());
  const PolicyArchitecture policy = setup.architecture();
  if (recipe.step_size(policy, steps / policy.hold) >= kSmallestGpuStep) return true;
  if (setup.config.finetuning()) return false;
  const EntropyMeasure& measure = setup.entropy();
  const int64_t group = measure.options().group_steps;
  return measure.options().estimator != Estimator::kCounts &&
         ChooseBackend(group, measure.dim()) != NeighbourBackend::kKdTree &&
         steps * static_cast<double>(group * measure.dim()) >= kSmallestGpuSearch;
}

absl::StatusOr<Compute> ChooseCompute(const RunConfig& config, bool gains_from_gpu) {
  const EngineKind engine = config.learner.engine;
  if (engine == EngineKind::kThreads && config.device.starts_with("cuda")) {
    return KeyError("learner.engine", "expected auto or tensors with a CUDA device, got threads");
  }
  const bool stays = config.device == "auto" && (!gains_from_gpu || engine == EngineKind::kThreads);
  const absl::StatusOr<Device> device = stays ? Device() : ChooseDevice(config.device);
  if (!device.ok()) {
    return KeyError("device", absl::StrCat("cannot use ", Quoted(config.device), ": ",
                                           device.status().message()));
  }
  return Compute{.device = *device, .kernels = !device->cuda() && engine != EngineKind::kTensors};
}

}  // namespace roam
