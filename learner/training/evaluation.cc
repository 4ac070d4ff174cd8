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
constexpr int kLastStepNeighbours = 4;
constexpr int kMostLastSteps = 20'000;
constexpr int64_t kBytesPerRound = 100'000'000;

std::optional<double> StandardError(const std::vector<double>& values) {
  if (values.size() < 2) return std::nullopt;
  const double mean = Mean(values);
  const auto count = static_cast<double>(values.size());
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / (count - 1) / count);
}

// Each as a trajectory of one step.
void KeepLastSteps(const Trajectories& batch, Trajectories& kept) {
  kept.horizon = 1;
  kept.feature_width = batch.feature_width;
  for (int64_t i = 1; i <= batch.count && kept.count < kMostLastSteps; ++i, ++kept.count) {
    const auto features = Rows(batch.features, batch.feature_width, i * batch.horizon - 1);
    kept.features.insert(kept.features.end(), features.begin(), features.end());
  }
}

absl::StatusOr<std::optional<double>> EntropyOfAll(const Trajectories& states,
                                                   EntropyOptions options, ThreadPool& pool) {
  if (states.count <= kLastStepNeighbours) return std::nullopt;
  options.group_size = states.count;
  options.k = kLastStepNeighbours;
  options.count_start = false;
  const auto search = MakeSearch(NeighbourBackend::kAuto, states.count, options.space.dim());
  ROAM_ASSIGN_OR_RETURN(const auto groups, EstimateGroups(states, options, *search, pool));
  return groups[0]->Entropy();
}

}  // namespace

int64_t GroupBytes(const EnvSpec& spec) {
  const EvaluationSpec& settings = spec.evaluation;
  return settings.group_size * (Trajectories::BytesPerTrajectory(spec, settings.horizon) +
                                int64_t{4} * settings.horizon * settings.k);
}

absl::StatusOr<CmpScore> Evaluate(const EvaluationJob& job, int cmp, const std::stop_token& stop) {
  const EvaluationSpec& settings = job.spec.evaluation;
  const EntropyMeasure measure(
      settings.estimator,
      {.space = {.features = settings.features, .scales = settings.feature_scales},
       .group_size = settings.group_size,
       .k = settings.k,
       .min_radius = kDefaultMinRadius,
       .count_start = job.count_start && settings.estimator == Estimator::kCounts},
      job.spec.observation, kEvaluationEncoderSeed);
  const EntropyOptions& options = measure.options;
  const int64_t particles = int64_t{settings.group_size} * settings.horizon;
  const auto search = MakeSearch(NeighbourBackend::kAuto, particles, options.space.dim());
  const int64_t groups = CeilDiv(job.episodes, settings.group_size);

  const int64_t groups_per_round = std::max<int64_t>(1, kBytesPerRound / GroupBytes(job.spec));

  CmpScore score;
  std::vector<double>& entropies = score.group_entropies;
  int64_t coincident = 0;
  Trajectories last_steps;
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
    for (const auto& estimator : estimators) {
      entropies.push_back(estimator->Entropy());
      coincident += estimator->coincident();
    }
    KeepLastSteps(batch, last_steps);
  }

  score.episodes = static_cast<int>(groups * settings.group_size);
  score.entropy = Mean(entropies);
  score.coincident_share =
      static_cast<double>(coincident) / static_cast<double>(groups * particles);
  score.standard_error = StandardError(entropies);
  ROAM_ASSIGN_OR_RETURN(score.last_step_entropy, EntropyOfAll(last_steps, options, job.pool));
  if (visitation) {
    score.discrete_entropy = visitation->MeanEntropy();
    score.pooled_discrete_entropy = visitation->PooledEntropy();
  }
  return score;
}

absl::StatusOr<ReturnScore> EvaluateReturn(const EvaluationJob& job, const Task& task,
                                           const std::stop_token& stop) {
  RolloutPlan plan{.seed = job.seed, .stage = Stage::kEvaluation, .shard_size = kShardSize};
  task.ApplyTo(plan, 1);
  const int64_t per_round = std::max<int64_t>(
      1, kBytesPerRound / Trajectories::BytesPerTrajectory(job.spec, plan.horizon));
  ReturnScore score;
  while (score.episodes < job.episodes) {
    --plan.epoch;  // The entropies' streams count upwards.
    plan.trajectories = static_cast<int>(std::min(per_round, job.episodes - score.episodes));
    ROAM_ASSIGN_OR_RETURN(const Trajectories batch, job.source.Collect(plan, job.policy, stop));
    score.Add(batch, WholeEpisodes(plan, batch));
  }
  return score;
}

ClassScore ScoreClass(const std::map<int, CmpScore>& scores, const std::map<int, double>& shares,
                      double alpha) {
  ClassScore whole;
  std::vector<std::pair<double, double>> outcomes;  // An entropy and its probability.
  for (const auto& [cmp, score] : scores) {
    whole.entropy += shares.at(cmp) * score.entropy;
    const double chance = shares.at(cmp) / static_cast<double>(score.group_entropies.size());
    for (const double entropy : score.group_entropies) outcomes.emplace_back(entropy, chance);
  }
  std::ranges::sort(outcomes);
  double left = alpha;
  for (const auto& [entropy, chance] : outcomes) {
    if (chance == 0 || left < 1e-9 * alpha) continue;
    whole.var = entropy;
    whole.cvar += std::min(chance, left) / alpha * entropy;
    left -= chance;
  }
  return whole;
}

}  // namespace roam
