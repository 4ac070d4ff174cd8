#include "learner/agents/prefit.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <ATen/ops/mse_loss.h>

#include "core/nn/model.h"

namespace roam {
namespace {

constexpr int kStatesPerStream = 250;

// Some simulators write "unbounded" as the largest float.
constexpr double kWidestBounds = 1e6;

double DrawValue(const Space& space, size_t axis, Rng& rng) {
  if (space.discrete()) return std::floor(rng.Uniform(0, space.choices));
  const double low = space.low[axis];
  const double high = space.high[axis];
  return high - low <= kWidestBounds ? rng.Uniform(low, high) : rng.Normal();
}

// Each is a trajectory of one step.
Trajectories DrawStates(const EnvSpec& spec, int count, uint64_t seed, int step) {
  Trajectories states(spec, count, 1);
  const int64_t width = states.observation_width;
  Rng rng;
  for (int64_t row = 0; row < count; ++row) {
    if (row % kStatesPerStream == 0) {
      rng = Rng(StreamSeed(seed, Purpose::kPrefit, {step, row / kStatesPerStream}));
    }
    for (int64_t axis = 0; axis < width; ++axis) {
      states.observations[row * width + axis] =
          static_cast<float>(DrawValue(spec.observation, axis, rng));
    }
  }
  return states;
}

}  // namespace

absl::StatusOr<PolicyWeights> PrefittedPolicy(const Setup& setup, uint64_t seed,
                                              const std::stop_token& stop) {
  const PolicyConfig& policy = setup.config.policy;
  const PrefitConfig& config = policy.prefit;
  PolicyWeights weights =
      InitialWeights(setup.architecture(), policy.log_std, seed, policy.output_scale);
  if (!weights.architecture.gaussian() || config.steps == 0) return weights;
  const Tensor target =
      Upload(config.target, {std::ssize(config.target)}, setup.compute.device).to(at::kFloat);
  const Loss loss = [&](const Piece& piece) -> LossValue {
    return {.loss = at::mse_loss(piece.outputs, target.expand_as(piece.outputs))};
  };
  Model model(weights, setup.compute);
  for (int step = 0; step < config.steps; ++step) {
    if (stop.stop_requested()) return Interrupted();
    const Trajectories states = DrawStates(setup.spec, config.states, seed, step);
    ROAM_ASSIGN_OR_RETURN(const NetworkInputs inputs,
                          EncodeSteps(weights, {.seed = seed, .epoch = -step}, states,
                                      WholeTrajectories(states), setup.compute));
    ROAM_ASSIGN_OR_RETURN(const LossGradient found,
                          model.Gradient(inputs, FirstRows(config.states), loss));
    model.Step(found.gradient, config.learning_rate);
  }
  weights.parameters = Download<Floats>(model.parameters());
  if (FirstNonFinite(weights.parameters)) return absl::InternalError("the pre-fit diverged");
  return weights;
}

}  // namespace roam
