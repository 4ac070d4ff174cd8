#include "learner/algorithms/prefit.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/random.h"
#include "core/base/status.h"
#include "core/nn/policy.h"
#include "learner/update/adam.h"
#include "learner/update/gradient_sum.h"

namespace roam {
namespace {

constexpr int kStatesPerPiece = 250;

// Some simulators write "unbounded" as the largest float.
constexpr double kWidestBounds = 1e6;

double DrawValue(const Space& space, size_t axis, Rng& rng) {
  if (space.discrete()) return std::floor(rng.Uniform(0, space.choices));
  const double low = space.low[axis];
  const double high = space.high[axis];
  return high - low <= kWidestBounds ? rng.Uniform(low, high) : rng.Normal();
}

std::vector<float> DrawStates(const Space& space, int count, Rng rng) {
  std::vector<float> states(int64_t{count} * space.width());
  for (size_t i = 0; i < states.size(); ++i) {
    states[i] = static_cast<float>(DrawValue(space, i % space.width(), rng));
  }
  return states;
}

// ln pi(target | s) is -|mean - target|^2 / (2 sigma^2) plus a constant, so raising it with the
// log-std held still lowers the squared error.
absl::StatusOr<PolicyWeights> Prefit(PolicyWeights weights, const PrefitConfig& config,
                                     const Space& observations, uint64_t seed, ThreadPool& pool,
                                     const std::stop_token& stop) {
  if (!weights.architecture.gaussian()) return weights;
  const int64_t axes = weights.architecture.outputs;
  const double variance = std::exp(2.0 * weights.parameters.back());
  const std::vector<double> coefficients(kStatesPerPiece,
                                         2 * variance / static_cast<double>(config.states * axes));
  const std::vector<Ending> endings(kStatesPerPiece);
  std::vector<float> targets(kStatesPerPiece * axes);
  for (size_t i = 0; i < targets.size(); ++i) {
    targets[i] = static_cast<float>(config.target[i % config.target.size()]);
  }

  ROAM_ASSIGN_OR_RETURN(const std::unique_ptr<Policy> policy, MakePolicy(weights));
  Adam adam(std::ssize(weights.parameters));
  GradientSum gradient(std::ssize(weights.parameters));
  for (int step = 0; step < config.steps; ++step) {
    if (stop.stop_requested()) return Interrupted();
    const auto add_piece = [&](int64_t piece, std::span<float> sum) {
      const int count =
          std::min<int>(kStatesPerPiece, config.states - static_cast<int>(piece) * kStatesPerPiece);
      const std::vector<float> states =
          DrawStates(observations, count, Rng(StreamSeed(seed, Purpose::kPrefit, {step, piece})));
      const TrajectoryView view{.count = count,
                                .horizon = 1,
                                .observations = states,
                                .actions = Rows(targets, axes, 0, count),
                                .endings = std::span(endings).first(count)};
      const std::unique_ptr<Tape> tape = policy->NewTape();
      std::vector<double> log_probs(count);
      ROAM_RETURN_IF_ERROR(policy->LogProbs(view, *tape, log_probs));
      return policy->AddGradient(view, *tape, std::span(coefficients).first(count), sum);
    };
    ROAM_RETURN_IF_ERROR(
        gradient.Compute(CeilDiv(config.states, kStatesPerPiece), add_piece, pool));
    std::ranges::fill(gradient.total().last(axes), 0.0F);
    adam.Ascend(gradient.total(), config.learning_rate, weights.parameters);
    ROAM_RETURN_IF_ERROR(policy->SetParameters(weights.parameters));
  }
  if (FirstNonFinite(weights.parameters)) return absl::InternalError("the pre-fit diverged");
  return weights;
}

}  // namespace

absl::StatusOr<PolicyWeights> PrefittedPolicy(const PolicyConfig& config, const EnvSpec& spec,
                                              uint64_t seed, ThreadPool& pool,
                                              const std::stop_token& stop) {
  return Prefit(
      InitialWeights(config.ArchitectureFor(spec), config.log_std, seed, config.output_scale),
      config.prefit, spec.observation, seed, pool, stop);
}

}  // namespace roam
