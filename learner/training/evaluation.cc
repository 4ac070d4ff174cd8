#include "learner/training/evaluation.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/config/run_config.h"
#include "core/base/status.h"
#include "learner/entropy/measure.h"
#include "learner/entropy/risk.h"
#include "learner/entropy/visitation.h"
#include "learner/knn/backends.h"

namespace roam {
namespace {

constexpr int kShardSize = 10;
constexpr int64_t kBytesPerRound = 100'000'000;

std::optional<double> StandardError(const std::vector<double>& values) {
  if (values.size() < 2) return std::nullopt;
  const double mean = Mean(values);
  const auto count = static_cast<double>(values.size());
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / (count - 1) / count);
}

}  // namespace

absl::StatusOr<CmpScore> Evaluate(const EvaluationJob& job, int cmp, const std::stop_token& stop) {
  ROAM_RETURN_IF_ERROR(job.policy.architecture.CheckFit(job.spec.observation, job.spec.action));
  const EvaluationSpec& settings = job.spec.evaluation;
  const EntropyMeasure measure(
      settings.estimator,
      {.space = {.features = settings.features, .scales = settings.feature_scales},
       .group_size = settings.group_size,
       .k = settings.k,
       .min_radius = kDefaultMinRadius},
      job.spec.observation, job.run_seed);
  const EntropyOptions& options = measure.options;
  const int64_t particles = int64_t{settings.group_size} * settings.horizon;
  const auto search = MakeSearch(NeighbourBackend::kAuto, particles, options.space.dim());
  const int64_t groups = CeilDiv(job.episodes, settings.group_size);
  const int64_t group_bytes =
      settings.group_size * Trajectories::BytesPerTrajectory(job.spec, settings.horizon) +
      particles * 4 * settings.k;
  const int64_t groups_per_round = std::max<int64_t>(1, kBytesPerRound / group_bytes);

  CmpScore score;
  std::vector<double> entropies;
  std::optional<Visitation> visitation(job.spec.heatmap);
  for (int64_t done = 0; done < groups; done += groups_per_round) {
    const RolloutPlan plan{.seed = job.seed,
                           .stage = Stage::kEvaluation,
                           .epoch = done * kMaxCmps + cmp,
                           .trajectories = static_cast<int>(
                               std::min(groups_per_round, groups - done) * settings.group_size),
                           .horizon = settings.horizon,
                           .group_size = settings.group_size,
                           .shard_size = kShardSize,
                           .cmps = {cmp}};
    ROAM_ASSIGN_OR_RETURN(Trajectories batch, job.source.Collect(plan, job.policy, stop));
    if (visitation) visitation->Add(batch);
    score.diverged += std::ranges::count(batch.endings, Ending::kDiverged);
    ROAM_RETURN_IF_ERROR(measure.Prepare(plan, batch, job.pool));
    ROAM_ASSIGN_OR_RETURN(const auto estimators, EstimateGroups(batch, options, *search, job.pool));
    for (const auto& estimator : estimators) entropies.push_back(estimator->Entropy());
  }

  score.episodes = static_cast<int>(groups * settings.group_size);
  score.entropy = Mean(entropies);
  score.standard_error = StandardError(entropies);
  if (visitation) {
    score.discrete_entropy = visitation->MeanEntropy();
    score.pooled_discrete_entropy = visitation->PooledEntropy();
  }
  return score;
}

}  // namespace roam
