#include "learner/run/evaluation.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/run/run_config.h"
#include "core/base/status.h"
#include "learner/entropy/measure.h"
#include "learner/entropy/risk.h"
#include "learner/entropy/visitation.h"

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

// Of the episodes' last particles, as one group.
absl::StatusOr<std::optional<double>> LastStepEntropy(const std::vector<float>& particles,
                                                      const EntropyMeasure& measure,
                                                      ThreadPool& pool) {
  const int64_t count = std::ssize(particles) / measure.dim();
  if (count <= kLastStepNeighbours) return std::nullopt;
  const bool counts = measure.options().estimator == Estimator::kCounts;
  const EntropyMeasure plain({.estimator = counts ? Estimator::kCounts : Estimator::kKnn,
                              .features = {.features = std::vector<int>(measure.dim())},
                              .group_steps = count,
                              .k = kLastStepNeighbours},
                             Space());
  ROAM_ASSIGN_OR_RETURN(const GroupDensities groups, plain.Densities(particles, 1, pool));
  return groups[0].Entropy();
}

}  // namespace

int64_t GroupBytes(const EnvSpec& spec) {
  const EvaluationSpec& settings = spec.evaluation;
  return settings.group_size * (Trajectories::BytesPerTrajectory(spec, settings.horizon) +
                                int64_t{4} * settings.horizon * settings.k);
}

absl::StatusOr<CmpScore> Evaluate(const EvaluationJob& job, int cmp, const std::stop_token& stop) {
  const EvaluationSpec& settings = job.spec.evaluation;
  const int64_t group_steps = int64_t{settings.group_size} * settings.horizon;
  const EntropyMeasure measure(
      {.estimator = settings.estimator,
       .features = {.features = settings.features, .scales = settings.feature_scales},
       .group_steps = group_steps,
       .k = settings.k,
       .count_start = job.count_start && settings.estimator == Estimator::kCounts,
       .encoder_seed = kEvaluationEncoderSeed},
      job.spec.observation);
  const int64_t groups = CeilDiv(job.episodes, settings.group_size);

  const int64_t groups_per_round = std::max<int64_t>(1, kBytesPerRound / GroupBytes(job.spec));

  CmpScore score;
  std::vector<double>& entropies = score.group_entropies;
  int64_t coincident = 0;
  std::vector<float> last_steps;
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
    ROAM_ASSIGN_OR_RETURN(const Trajectories batch, job.source.Collect(plan, job.policy, stop));
    if (visitation) visitation->Add(batch);
    score.diverged += std::ranges::count(batch.endings, Ending::kDiverged);
    ROAM_ASSIGN_OR_RETURN(const auto particles, measure.Particles(plan, batch, job.pool));
    ROAM_ASSIGN_OR_RETURN(
        const GroupDensities densities,
        measure.Densities(particles, plan.groups(), job.pool, measure.Starts(batch)));
    for (const GroupDensity& group : densities) {
      entropies.push_back(group.Entropy());
      coincident += group.coincident;
    }
    for (int64_t i = 1; i <= batch.count && std::ssize(last_steps) / measure.dim() < kMostLastSteps;
         ++i) {
      std::ranges::copy(Rows(particles, measure.dim(), i * batch.horizon - 1),
                        std::back_inserter(last_steps));
    }
  }

  score.episodes = static_cast<int>(groups * settings.group_size);
  score.entropy = Mean(entropies);
  score.coincident_share =
      static_cast<double>(coincident) / static_cast<double>(groups * group_steps);
  score.standard_error = StandardError(entropies);
  ROAM_ASSIGN_OR_RETURN(score.last_step_entropy, LastStepEntropy(last_steps, measure, job.pool));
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
