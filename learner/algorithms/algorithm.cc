#include "learner/algorithms/algorithm.h"

#include <utility>

#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/text.h"
#include "learner/algorithms/choices.h"
#include "learner/algorithms/mepol.h"
#include "learner/algorithms/reward_setup.h"
#include "learner/entropy/risk.h"
#include "learner/finetune/finetune.h"
#include "learner/knn/backends.h"
#include "learner/tensor/tensor_engine.h"
#include "learner/update/cpu_engine.h"

namespace roam {
namespace {

std::unique_ptr<UpdateEngine> MakeEngine(const RunConfig& config, const Choices& choices,
                                         ThreadPool& pool) {
  const ParticleSpace& space = choices.measure.options.space;
  const Device device = choices.device;
  UpdateEngine::Options options{
      .entropy = choices.measure.options,
      .alpha = config.algorithm.alpha,
      .activation_cache_bytes = config.learner.activation_cache_mb * int64_t{1'000'000}};
  const NeighbourBackend backend = config.algorithm.neighbours;
  const int64_t particles = int64_t{config.rollout.group_size} * config.rollout.horizon;
  if (!ComputeFor(config, device, pool).tensors) {
    return MakeCpuEngine(std::move(options), MakeSearch(backend, particles, space.dim()), pool);
  }
  const auto warn = [device](int64_t elements) {
    Warn(device.name(), " ran out of memory; going on in chunks of ", elements,
         " numbers, which round differently from larger ones");
  };
  return MakeTensorEngine(std::move(options), {.device = device, .on_smaller_chunks = warn},
                          MakeTensorSearch(backend, particles, space.dim(), device, pool));
}

}  // namespace

void UpdateReport::SetBatch(BatchScore score, double alpha) {
  batch = std::move(score);
  Tail lowest = LowerTail(batch.entropies, alpha);
  tail = std::move(lowest.groups);
  var = lowest.var;
  cvar = lowest.cvar;
}

void UpdateReport::SetImprovement(const Improvement& improvement) {
  kl = improvement.step.kl;
  accepted_steps = improvement.step.accepted_steps;
  rejected_steps = improvement.step.rejected_steps;
  critic_error = improvement.critic_error;
  phases.insert(improvement.phases.begin(), improvement.phases.end());
}

RolloutPlan TrainingPlan(const RunConfig& config, int epoch) {
  return {.seed = static_cast<uint64_t>(config.seed),
          .stage = Stage::kTraining,
          .epoch = epoch,
          .trajectories = config.rollout.trajectories,
          .horizon = config.rollout.horizon,
          .group_size = config.rollout.group_size,
          .shard_size = config.rollout.shard_size};
}

absl::Status CheckAlgorithm(const RunConfig& config, const EnvSpec& spec, int threads) {
  if (config.finetuning()) return CheckFinetune(config, spec);
  return CheckAndChoose(config, spec, threads).status();
}

absl::StatusOr<std::unique_ptr<Algorithm>> MakeAlgorithm(const RunConfig& config,
                                                         const EnvSpec& spec, ThreadPool& pool) {
  if (config.finetuning()) return MakeFinetune(config, spec, pool);
  ROAM_ASSIGN_OR_RETURN(const Choices choices, CheckAndChoose(config, spec, pool.threads()));

  Log("learning on ", choices.device.name(), config.device == "auto" ? " (device: auto)" : "",
      " with ", Counted(pool.threads(), "thread"), "; entropy by ",
      NameOf(config.algorithm.estimator.value_or(spec.evaluation.estimator)), " in ",
      Counted(choices.measure.options.space.dim(), "dimension"));
  if (config.algorithm.mepol())
    return MakeMepol(config, spec, choices.measure, MakeEngine(config, choices, pool), pool);
  RewardSetup setup(config, spec, choices, pool);
  return config.algorithm.method == Method::kMaxEnt ? MakeMaxEnt(std::move(setup))
                                                    : MakeRewardDriven(std::move(setup));
}

}  // namespace roam
