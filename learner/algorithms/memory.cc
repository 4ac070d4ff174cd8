#include "learner/algorithms/memory.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/config/key_error.h"
#include "core/base/rollout/trajectories.h"
#include "core/base/text.h"
#include "learner/optimise/critic.h"
#include "learner/update/cpu_engine.h"
#include "learner/update/gradient_sum.h"

namespace roam {
namespace {

constexpr double kLibraryBytes = 150e6;
// The policy, its candidate, the moments, and their copies on the way to a checkpoint.
constexpr double kParameterCopies = 16;
// Likewise for a mixture, whose file may take a quarter of the memory when it is read back.
constexpr double kMixtureCopies = 6;

struct Cost {
  const char* key;
  const char* what;
  double bytes;
};

absl::Status CheckTotal(const std::vector<Cost>& costs, int64_t usable_bytes) {
  double total = kLibraryBytes;
  for (const Cost& cost : costs) total += cost.bytes;
  if (total <= static_cast<double>(usable_bytes)) return absl::OkStatus();

  const Cost largest = std::ranges::max(costs, {}, &Cost::bytes);
  return KeyError(
      largest.key,
      absl::StrCat("the job cannot fit in memory: it needs about ", ByteSize(total), ", of which ",
                   ByteSize(largest.bytes), " for ", largest.what, "; expected at most the ",
                   ByteSize(static_cast<double>(usable_bytes)), " of this machine"));
}

Cost ParameterCost(const PolicyArchitecture& architecture, double lanes) {
  return {.key = "policy.hidden",
          .what = "the policy, its gradients and its optimiser",
          .bytes = static_cast<double>(architecture.ParameterCount()) * sizeof(float) *
                   (kParameterCopies + lanes)};
}

Cost CriticCost(const char* key, const PolicyArchitecture& policy,
                const OptimiserConfig& optimiser) {
  return {.key = key,
          .what = "the critic",
          .bytes =
              ParameterCost(CriticArchitecture(policy, optimiser.critic, 0), GradientSum::kMaxLanes)
                  .bytes};
}

// The inputs of the policy and the critic, some numbers a row, and the activations that TRPO holds.
double ExperienceBytesPerStep(const PolicyArchitecture& policy, const OptimiserConfig& optimiser) {
  const int64_t held = optimiser.kind == OptimiserKind::kTrpo
                           ? policy.InputWidth() + policy.ActivationsPerStep()
                           : 0;
  const int64_t inputs =
      policy.InputWidth() + CriticArchitecture(policy, optimiser.critic, 32).InputWidth();
  return sizeof(float) * static_cast<double>(held + inputs + int64_t{3} * policy.outputs + 16);
}

void AddRewardCosts(const RunConfig& config, const EnvSpec& spec, double steps,
                    std::vector<Cost>& costs) {
  const AlgorithmConfig& algorithm = config.algorithm;
  const PolicyArchitecture architecture = config.policy.ArchitectureFor(spec);
  costs.push_back({.key = "rollout.trajectories",
                   .what = "the networks' inputs",
                   .bytes = steps * ExperienceBytesPerStep(architecture, algorithm.optimiser)});
  costs.push_back(CriticCost("algorithm.critic.hidden", architecture, algorithm.optimiser));
  if (algorithm.method == Method::kAlphaPpo) return;
  costs.push_back(
      {.key = "algorithm.replay_size",
       .what = "the remembered states",
       .bytes = kParameterCopies * sizeof(float) * algorithm.replay_size * spec.feature_width()});
  if (algorithm.method == Method::kMaxEnt) {
    costs.push_back({.key = "epochs",
                     .what = "the mixture's policies",
                     .bytes = kMixtureCopies * sizeof(float) *
                              static_cast<double>(architecture.ParameterCount()) *
                              static_cast<double>(MixtureSize(config))});
    return;
  }
  costs.push_back(
      {.key = "algorithm.replay_k",
       .what = "the distances to them",
       .bytes = steps * sizeof(float) * std::min(algorithm.replay_k, algorithm.replay_size)});
}

}  // namespace

int64_t MixtureSize(const RunConfig& config) {
  if (config.algorithm.method != Method::kMaxEnt) return 1;
  return 1 + config.epochs / (int64_t{config.algorithm.member_epochs} + 1);
}

absl::Status CheckMemory(const RunConfig& config, const EnvSpec& spec, int dim, int threads,
                         int64_t usable_bytes) {
  const RolloutConfig& rollout = config.rollout;
  const PolicyArchitecture architecture = config.policy.ArchitectureFor(spec);
  const double horizon = rollout.horizon;
  const int batches =
      config.algorithm.method == Method::kMaxEnt ? config.algorithm.density_batches : 1;
  const double steps = rollout.trajectories * horizon * batches;
  const auto step_bytes = static_cast<double>(Trajectories::BytesPerTrajectory(
                              spec, rollout.horizon, !config.algorithm.mepol())) /
                          horizon;
  const double shard_steps = std::min(steps, 1.0 * threads * rollout.shard_size * horizon);
  const double search_steps = std::min(steps, 1.0 * threads * rollout.group_size * horizon);
  const double piece_steps = TrajectoriesPerPiece(rollout.group_size, rollout.horizon) * horizon;
  const double activation_bytes =
      sizeof(float) *
      static_cast<double>(architecture.InputWidth() + architecture.ActivationsPerStep());
  const double lanes = std::min(1.0 * GradientSum::kMaxLanes, steps / piece_steps);

  // Beside its data, a step has a volume, two log-probabilities and a coefficient in float64.
  std::vector<Cost> costs = {
      {.key = rollout.horizon > rollout.trajectories ? "rollout.horizon" : "rollout.trajectories",
       .what = "the batch of rollout.trajectories x rollout.horizon steps",
       .bytes = steps * (step_bytes + 4 * sizeof(double)) + shard_steps * step_bytes +
                search_steps * (12.0 * dim + 40)},
      {.key = config.algorithm.k > rollout.trajectories ? "algorithm.k" : "rollout.trajectories",
       .what = "the algorithm.k neighbours of rollout.trajectories x rollout.horizon particles",
       .bytes = steps * config.algorithm.k * sizeof(int32_t)},
      ParameterCost(architecture, lanes),
      {.key = "rollout.horizon",
       .what = "the activations of one trajectory on each thread",
       .bytes = 2 * std::min(steps, threads * piece_steps) * activation_bytes},
      {.key = "learner.activation_cache_mb",
       .what = "the activation cache",
       .bytes = std::min(1e6 * config.learner.activation_cache_mb, steps * activation_bytes)},
      {.key = "logging.heatmap_episodes",
       .what = "the heatmap's episodes",
       .bytes = config.logging.heatmap_episodes * horizon * step_bytes},
  };
  if (!config.algorithm.mepol()) AddRewardCosts(config, spec, steps, costs);
  return CheckTotal(costs, usable_bytes);
}

absl::Status CheckFinetuneMemory(const RunConfig& config, const EnvSpec& spec,
                                 const PolicyArchitecture& architecture, int64_t usable_bytes) {
  const FinetuneConfig& finetune = config.finetune;
  const auto step_bytes =
      static_cast<double>(Trajectories::BytesPerTrajectory(spec, 1, /*with_next=*/true));
  // Trajectories leave room for a last episode, and are held both as shards and as the batch.
  const double room = 2 * step_bytes * 2;
  return CheckTotal(
      {{.key = finetune.horizon > finetune.steps ? "finetune.horizon" : "finetune.steps",
        .what = "the batch",
        .bytes = room * (1.0 * finetune.steps + finetune.horizon) +
                 finetune.steps * ExperienceBytesPerStep(architecture, finetune.optimiser)},
       {.key = "finetune.horizon",
        .what = "the heatmap's logging.heatmap_episodes episodes",
        .bytes = step_bytes * config.logging.heatmap_episodes * finetune.horizon},
       ParameterCost(architecture, GradientSum::kMaxLanes),
       CriticCost("finetune.critic.hidden", architecture, finetune.optimiser)},
      usable_bytes);
}

}  // namespace roam
