#include "learner/algorithms/reward_setup.h"

#include <utility>

#include "core/base/status.h"
#include "core/base/system/stopwatch.h"
#include "learner/algorithms/prefit.h"
#include "learner/knn/backends.h"

namespace roam {
namespace {

std::unique_ptr<NeighbourSearch> SearchFor(const RunConfig& config, const Choices& choices,
                                           ThreadPool& pool) {
  const int64_t count = int64_t{config.rollout.group_size} * config.rollout.horizon;
  const int dim = choices.measure.options.space.dim();
  NeighbourBackend backend = config.algorithm.neighbours;
  if (backend == NeighbourBackend::kAuto) backend = ChooseBackend(count, dim);
  // Groups are searched one by one, which pays on a GPU only where a tree cannot prune.
  if (!choices.device.cuda() || backend == NeighbourBackend::kKdTree)
    return MakeSearch(backend, count, dim);
  if (!kHasFaissGpu) backend = NeighbourBackend::kTiled;
  return SearchOnDevice(MakeTensorSearch(backend, count, dim, choices.device, pool),
                        choices.device);
}

}  // namespace

RewardSetup::RewardSetup(RunConfig config, const EnvSpec& spec, Choices choices, ThreadPool& pool)
    : config_(std::move(config)),
      spec_(spec),
      choices_(std::move(choices)),
      compute_(ComputeFor(config_, choices_.device, pool)),
      search_(SearchFor(config_, choices_, pool)),
      optimiser_(config_.algorithm.optimiser, spec,
                 CriticContext(spec, SpreadOfCmps(spec, kMaxCmps), /*with_time=*/true), compute_) {}

absl::StatusOr<ActorCritic> RewardSetup::FreshState(uint64_t seed,
                                                    const std::stop_token& stop) const {
  ROAM_ASSIGN_OR_RETURN(PolicyWeights policy,
                        PrefittedPolicy(config_.policy, spec_, seed, *compute_.pool, stop));
  return optimiser_.Start(std::move(policy), seed);
}

absl::StatusOr<GroupEstimators> RewardSetup::Measure(const RolloutPlan& plan, Trajectories& batch,
                                                     UpdateReport& report) const {
  const Stopwatch stopwatch;
  ROAM_RETURN_IF_ERROR(choices_.measure.Prepare(plan, batch, *compute_.pool));
  ROAM_ASSIGN_OR_RETURN(GroupEstimators groups,
                        EstimateGroups(batch, choices_.measure.options, *search_, *compute_.pool));
  report.SetBatch(BatchScore::Of(groups), config_.algorithm.alpha);
  report.phases["neighbours"] = stopwatch.Seconds();
  return groups;
}

}  // namespace roam
