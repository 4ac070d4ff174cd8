// Holds the tensor engine on a device to the CPU engine, on a batch of `slope`'s shape, and times
// it.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <string>
#include <thread>

#include "absl/strings/str_format.h"
#include "bench/gpu/difference.h"
#include "bench/gpu/reward_parts.h"
#include "core/base/status.h"
#include "core/base/system/stopwatch.h"
#include "core/nn/policy.h"
#include "learner/knn/selection.h"
#include "learner/tensor/tensor_engine.h"
#include "learner/update/cpu_engine.h"
#include "learner/update/trust_region.h"

namespace roam {
namespace {

constexpr int kTrajectories = 200;
constexpr int kHorizon = 400;
constexpr int kSteps = 30;
constexpr double kTargetSeconds = 0.1;

// A reference that shares nothing with the tensor search.
class BruteForce final : public NeighbourSearch {
  absl::StatusOr<Neighbours> Search(Points points, int k, ThreadPool& /*pool*/) const override {
    Neighbours result(points.count(), k);
    Selection selection(k);
    for (int32_t query = 0; query < points.count(); ++query) {
      selection.Start(query);
      for (int32_t id = 0; id < points.count(); ++id)
        selection.Offer(SquaredDistance(points[query], points[id]), id);
      selection.Finish(result);
    }
    return result;
  }
};

// The policy walks in the square. With `sticky` borders, heaps of coincident particles form.
absl::StatusOr<Trajectories> Walk(const PolicyWeights& weights, bool sticky) {
  EnvSpec spec;
  spec.observation = spec.action = Space::Cube(2, 1);
  spec.features = {"x", "y"};
  Trajectories batch(spec, kTrajectories, kHorizon);
  ROAM_ASSIGN_OR_RETURN(const auto policy, MakePolicy(weights));
  const auto session = policy->StartSession(kTrajectories);
  std::vector<Rng> noise(kTrajectories);
  for (int slot = 0; slot < kTrajectories; ++slot) noise[slot] = Rng(Rng(slot).Bits());
  std::vector<float> states(size_t{2} * kTrajectories);
  std::vector<float> actions(states.size());
  for (int64_t t = 0; t < kHorizon; ++t) {
    ROAM_RETURN_IF_ERROR(session->Act(states, noise, actions));
    for (int64_t i = 0; i < std::ssize(states); ++i) {
      const int64_t place = (i / 2 * kHorizon + t) * 2 + i % 2;
      batch.observations[place] = states[i];
      batch.actions[place] = actions[i];
      const float moved = states[i] + actions[i];
      batch.features[place] = states[i] =
          sticky ? std::clamp(moved, -1.0F, 1.0F) : std::remainder(moved, 2.0F);
    }
  }
  return batch;
}

struct Epoch {
  BatchScore batch;
  StepScore last_step;
  LearnerState state;
  PhaseSeconds phases;
  double seconds = 0;
};

absl::StatusOr<Epoch> RunEpoch(UpdateEngine& engine, const Trajectories& batch,
                               const LearnerState& start, int steps) {
  const Stopwatch stopwatch;
  Epoch epoch;
  ROAM_ASSIGN_OR_RETURN(epoch.batch, engine.Begin(batch, start));
  ROAM_ASSIGN_OR_RETURN(
      const Ascent ascent,
      Ascend(engine, {.learning_rate = 1e-5, .kl_threshold = 15, .max_steps = steps}, {}));
  if (ascent.accepted_steps != steps) return absl::InternalError("a step was rejected");
  epoch.last_step = ascent.last_accepted.value_or(StepScore());
  ROAM_ASSIGN_OR_RETURN(epoch.state, engine.End(epoch.phases));
  epoch.seconds = stopwatch.Seconds();
  return epoch;
}

class Check {
 public:
  explicit Check(Device device) : device_(device) {}

  absl::Status Run() {
    for (const bool sticky : {false, true}) {
      std::cout << (sticky ? "With heaps of coincident particles" : "With distinct particles")
                << ", on " << device_.name() << ":\n";
      ROAM_ASSIGN_OR_RETURN(const Trajectories batch, Walk(start_.policy, sticky));
      ROAM_RETURN_IF_ERROR(Compare(batch, sticky));
      // On CPU tensors the engine has one thread, and its time means nothing.
      if (device_.cuda()) ROAM_RETURN_IF_ERROR(Time(batch));
    }
    ROAM_RETURN_IF_ERROR(CompareRewardParts());
    return passed_ ? absl::OkStatus() : absl::InternalError("the device disagrees with the CPU");
  }

 private:
  absl::Status Compare(const Trajectories& batch, bool sticky) {
    // One step compares the gradient itself. Over many, Adam amplifies rounding in small gradients.
    ROAM_ASSIGN_OR_RETURN(const Epoch expected, RunEpoch(*cpu_, batch, start_, 1));
    ROAM_ASSIGN_OR_RETURN(const Epoch actual, RunEpoch(*tensors_, batch, start_, 1));
    if (sticky != (expected.batch.coincident > 0))
      return absl::InternalError("the batch is not as intended");
    Expect("entropies, relative error",
           RelativeError(actual.batch.entropies, expected.batch.entropies), 1e-12);
    Expect("coincident particles, difference",
           static_cast<double>(actual.batch.coincident - expected.batch.coincident), 0);
    Expect("gradient, relative error",
           RelativeError(actual.state.adam.mean, expected.state.adam.mean), 1e-3);

    ROAM_ASSIGN_OR_RETURN(const Epoch whole, RunEpoch(*cpu_, batch, start_, kSteps));
    ROAM_ASSIGN_OR_RETURN(const Epoch first, RunEpoch(*tensors_, batch, start_, kSteps));
    ROAM_ASSIGN_OR_RETURN(const Epoch second, RunEpoch(*tensors_, batch, start_, kSteps));
    Expect(absl::StrCat("CVaR after ", kSteps, " steps, difference"),
           first.last_step.cvar - whole.last_step.cvar, 1e-3);
    Expect(absl::StrCat("KL after ", kSteps, " steps, relative error"),
           first.last_step.kl / whole.last_step.kl - 1, 0.05);
    Expect("a second run's parameters, error",
           RelativeError(second.state.policy.parameters, first.state.policy.parameters), 0);
    return absl::OkStatus();
  }

  absl::Status CompareRewardParts() {
    std::cout << "For the algorithms on rewards:\n";
    const Compute on_device{.pool = &pool_, .tensors = device_};
    ROAM_ASSIGN_OR_RETURN(const auto expected, ComputeRewardParts({.pool = &pool_}));
    ROAM_ASSIGN_OR_RETURN(const auto first, ComputeRewardParts(on_device));
    ROAM_ASSIGN_OR_RETURN(const auto second, ComputeRewardParts(on_device));
    for (const auto& [name, values] : first) {
      Expect(name + ", relative error", RelativeError(values, expected.at(name)), 1e-4);
      Expect(name + " again, error", RelativeError(second.at(name), values), 0);
    }
    return absl::OkStatus();
  }

  absl::Status Time(const Trajectories& batch) {
    std::vector<Epoch> epochs(9);
    for (Epoch& epoch : epochs) {
      ROAM_ASSIGN_OR_RETURN(epoch, RunEpoch(*tensors_, batch, start_, kSteps));
    }
    std::ranges::sort(epochs, {}, &Epoch::seconds);
    Epoch& median = epochs[epochs.size() / 2];
    std::cout << absl::StrFormat(
        "  neighbours and %d steps: %.1f ms, of which neighbours %.1f (median of %d; "
        "the target on an H100 is %.0f)\n",
        kSteps, 1e3 * median.seconds, 1e3 * median.phases["neighbours"], epochs.size(),
        1e3 * kTargetSeconds);
    return absl::OkStatus();
  }

  void Expect(const std::string& what, double value, double limit) {
    const bool within = std::abs(value) <= limit;
    passed_ = passed_ && within;
    std::cout << absl::StrFormat("  %-38s %9.2g  (limit %g)  %s\n", what, value, limit,
                                 within ? "ok" : "FAILED")
              << std::flush;
  }

  Device device_;
  ThreadPool pool_{static_cast<int>(std::thread::hardware_concurrency())};
  LearnerState start_{.policy = InitialWeights(
                          {.observation_width = 2, .hidden = {300, 300}, .outputs = 2}, -1.5, 0),
                      .adam = Adam(std::ssize(start_.policy.parameters))};
  UpdateEngine::Options options_{
      .entropy = {.space = {.features = {0, 1}}, .group_size = 5, .k = 30, .min_radius = 1e-8},
      .alpha = 0.2,
      .activation_cache_bytes = 256'000'000};
  std::unique_ptr<UpdateEngine> cpu_ =
      MakeCpuEngine(options_, std::make_unique<BruteForce>(), pool_);
  std::unique_ptr<UpdateEngine> tensors_ =
      MakeTensorEngine(options_, {.device = device_}, MakeTiledSearch());
  bool passed_ = true;
};

absl::Status RunCheck(const std::string& setting) {
  ROAM_ASSIGN_OR_RETURN(const Device device, ChooseDevice(setting));
  return Check(device).Run();
}

}  // namespace
}  // namespace roam

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory at start-up can throw.
int main(int argc, char** argv) {
  const absl::Status status = roam::RunCheck(argc > 1 ? argv[1] : "cuda");
  std::cout << (status.ok() ? "passed" : "failed: ") << status.message() << '\n';
  if (status.ok()) return 0;
  return absl::IsInvalidArgument(status) ? 2 : 1;
}
