#include "learner/run/trainer.h"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "core/base/system/stopwatch.h"
#include "core/base/text.h"
#include "learner/agents/registry.h"
#include "learner/replay/prior_data.h"
#include "learner/run/coverage.h"
#include "learner/run/heatmap.h"
#include "learner/run/task_scores.h"

namespace roam {
namespace {

constexpr int kMostComparedCmps = 4;

// All that a heatmap needs of a batch: its endings, and the two axes as its features.
Trajectories OnAxes(const Trajectories& batch, const HeatmapSpec& grid) {
  Trajectories visits;
  visits.count = batch.count;
  visits.horizon = batch.horizon;
  visits.feature_width = 2;
  visits.endings = batch.endings;
  const ParticleSpace axes{.features = {grid.horizontal.feature, grid.vertical.feature}};
  const std::vector<float> points = axes.Extract(batch);
  visits.features.assign(points.begin(), points.end());
  return visits;
}

class Trainer {
 public:
  Trainer(const TrainingJob& job, EnvSpec spec, std::unique_ptr<Agent> agent, std::stop_token stop)
      : job_(job),
        spec_(std::move(spec)),
        judged_(JudgedSpec(job.config, spec_)),
        agent_(std::move(agent)),
        stop_(std::move(stop)) {
    if (spec_.coverage && !job.config.finetuning()) coverage_.emplace(*spec_.coverage);
  }

  absl::Status Run() {
    ROAM_RETURN_IF_ERROR(StartOrResume());
    Tell(&TrainingObserver::OnBudget, job_.config.epochs);
    Tell(&TrainingObserver::OnStart, spec_, epoch_, env_steps_);
    first_epoch_ = epoch_;
    since_start_.Lap();
    const int every = job_.config.logging.heatmap_every;
    while (epoch_ < job_.config.epochs) {
      if (every > 0 && epoch_ % every == 0) ROAM_RETURN_IF_ERROR(WriteHeatmap());
      ROAM_RETURN_IF_ERROR(RunEpoch());
    }
    ROAM_RETURN_IF_ERROR(WriteHeatmap());
    ROAM_RETURN_IF_ERROR(CompareWithNoise());
    WarnOfViolations();
    if (const std::string caveat = agent_->Caveat(); !caveat.empty()) Warn(caveat);
    Tell(&TrainingObserver::OnFinish);
    return absl::OkStatus();
  }

 private:
  template <typename Event, typename... Arguments>
  void Tell(Event event, const Arguments&... arguments) const {
    for (TrainingObserver* observer : job_.observers) (observer->*event)(arguments...);
  }

  absl::Status StartOrResume() {
    // First, so that a start that cannot be made leaves no folder.
    if (!job_.folder.EpochsDone()) ROAM_RETURN_IF_ERROR(agent_->Initialise(stop_));
    // Before the stored config comes to name other data.
    if (const Checkpoint* last = job_.folder.Newest(); last != nullptr && job_.config.has_data()) {
      ROAM_RETURN_IF_ERROR(job_.folder.CheckSameRun(job_.config, spec_));
      ROAM_RETURN_IF_ERROR(PriorData::CheckIsSame(job_.config.finetune.data, last->algorithm));
    }
    ROAM_ASSIGN_OR_RETURN(const std::optional<Checkpoint> checkpoint,
                          job_.folder.Begin(job_.config, spec_));
    if (!checkpoint) return Commit("");
    ROAM_RETURN_IF_ERROR(
        InContext("the checkpoint does not fit this run", agent_->Restore(checkpoint->algorithm)));
    if (coverage_) ROAM_RETURN_IF_ERROR(coverage_->Restore(checkpoint->algorithm));
    epoch_ = checkpoint->epoch;
    env_steps_ = checkpoint->env_steps;
    return job_.folder.WritePolicy(agent_->policy());
  }

  absl::Status RunEpoch() {
    const Stopwatch stopwatch;
    const RolloutPlan plan = agent_->Plan(epoch_ + 1);
    ROAM_ASSIGN_OR_RETURN(Trajectories batch,
                          job_.source.Collect(plan, agent_->BehaviourPolicy(epoch_ + 1), stop_));
    const double rollout_seconds = stopwatch.Seconds();

    EpochReport report;
    report.diverged = std::ranges::count(batch.endings, Ending::kDiverged);
    if (coverage_) report.update.Set("coverage", coverage_->Add(batch));
    ROAM_RETURN_IF_ERROR(agent_->Update(plan, std::move(batch), report.update, stop_));
    report.update.phases["rollout"] = rollout_seconds;
    report.epoch = ++epoch_;
    report.env_steps = env_steps_ += report.update.steps;
    for (int group = 0; group < std::ssize(report.update.entropies); ++group) {
      report.draws.push_back(plan.DrawCmp(spec_, group));
    }
    report.peak_memory_bytes = PeakMemoryBytes();
    report.seconds = stopwatch.Seconds();
    if (epoch_ == job_.config.epochs) ROAM_RETURN_IF_ERROR(ScoreTask(report.update));

    ROAM_RETURN_IF_ERROR(Commit(report.ToJsonLine(spec_)));
    WarnOfTrouble(report);
    violations_ = report.update.Get("violation_share").value_or(0);
    report.seconds_left =
        since_start_.Seconds() / (epoch_ - first_epoch_) * (job_.config.epochs - epoch_);
    Tell(&TrainingObserver::OnEpoch, report);
    return absl::OkStatus();
  }

  absl::Status ScoreTask(UpdateReport& report) const {
    const RunConfig& config = job_.config;
    if (!config.finetuning() || config.logging.task_episodes == 0) return absl::OkStatus();
    ROAM_ASSIGN_OR_RETURN(const Task task, Task::Find(config.finetune, spec_, job_.reward_server));
    const EvaluationJob job{.spec = spec_,
                            .policy = agent_->policy(),
                            .source = job_.source,
                            .pool = job_.pool,
                            .episodes = config.logging.task_episodes,
                            .seed = static_cast<uint64_t>(config.seed)};
    return ReportTaskScores(job, task, report, stop_);
  }

  absl::Status Commit(std::string_view metrics_line) {
    const Stopwatch stopwatch;
    TensorFile state = agent_->Save();
    if (coverage_) coverage_->Save(state);
    absl::Status status = job_.folder.Commit(
        metrics_line, {.epoch = epoch_, .env_steps = env_steps_, .algorithm = std::move(state)},
        agent_->policy());
    Tell(&TrainingObserver::OnUpkeep, "checkpoint", stopwatch.Seconds());
    if (!status.ok()) Tell(&TrainingObserver::OnCheckpointFailed);
    return status;
  }

  // Each kind of warning comes once.
  void WarnOfTrouble(const EpochReport& report) {
    std::map<std::string, std::string> warnings = report.update.warnings;
    if (report.diverged > 0) {
      warnings["divergence"] = absl::StrCat(
          "a simulation diverged ", Counted(report.diverged, "time"),
          ". Such episodes count as standing still; diverged_steps in metrics.jsonl keeps count");
    }
    for (const auto& [kind, text] : warnings) {
      if (warned_.insert(kind).second) Warn("in epoch ", epoch_, ", ", text);
    }
  }

  // The penalty holds the share near its limit, so only a wide miss is worth a word.
  void WarnOfViolations() const {
    if (violations_ <= std::min(10 * job_.config.max_violations, job_.config.max_violations + 0.1))
      return;
    Warn(
        absl::StrFormat("%.3g%% of the last epoch's steps broke a constraint, where max_violations "
                        "allows %.3g%%. Train for longer, or check that the limits can be kept",
                        100 * violations_, 100 * job_.config.max_violations));
  }

  std::vector<int> CmpsToShow() const {
    std::vector<int> cmps = agent_->Cmps();
    if (cmps.empty()) return SpreadOfCmps(spec_, kMaxHeatmapPanels);
    cmps.resize(std::min<size_t>(cmps.size(), kMaxHeatmapPanels));
    return cmps;
  }

  // From fresh episodes, because a training batch may hold few or none of a rare CMP.
  absl::Status WriteHeatmap() {
    if (!judged_.heatmap) return absl::OkStatus();
    const Stopwatch stopwatch;
    RolloutPlan plan = agent_->Plan(epoch_);
    const std::vector<int> cmps = CmpsToShow();
    if (plan.episode_steps > 0) plan.horizon = std::exchange(plan.episode_steps, 0);
    plan.next_observations = plan.prior_features = false;
    plan.stage = Stage::kHeatmap;
    plan.trajectories = job_.config.logging.heatmap_episodes;
    plan.group_size = 1;
    plan.shard_size = std::min(plan.shard_size, (plan.trajectories + 1) / 2);
    // An open range has to wait for the visits of every panel. Only their two features are kept.
    std::vector<Trajectories> visits;
    std::vector<HeatmapPanel> panels;
    for (const int cmp : cmps) {
      plan.cmps = {cmp};
      ROAM_ASSIGN_OR_RETURN(const Trajectories batch,
                            job_.source.Collect(plan, agent_->policy(), stop_));
      visits.push_back(OnAxes(batch, *judged_.heatmap));
    }
    HeatmapSpec grid = *judged_.heatmap;
    grid.horizontal.feature = 0;
    grid.vertical.feature = 1;
    grid = FitGrid(grid, visits);
    for (size_t i = 0; i < cmps.size(); ++i) {
      panels.push_back({.cmp = cmps[i], .visitation = Visitation(grid)});
      panels.back().visitation.Add(visits[i]);
    }
    grid.horizontal.feature = judged_.heatmap->horizontal.feature;
    grid.vertical.feature = judged_.heatmap->vertical.feature;
    ROAM_ASSIGN_OR_RETURN(
        const std::string png,
        DrawHeatmap(absl::StrCat(job_.config.name, ", epoch ", epoch_), spec_, grid, panels));
    Tell(&TrainingObserver::OnUpkeep, "heatmap", stopwatch.Seconds());
    return job_.folder.WriteHeatmap(png);
  }

  absl::Status CompareWithNoise() {
    const RunConfig& config = job_.config;
    if (config.finetuning() || config.logging.noise_episodes == 0 || epoch_ == 0)
      return absl::OkStatus();
    std::vector<int> cmps =
        SpreadOfCmps(spec_, std::min(kMostComparedCmps, config.logging.noise_episodes));
    std::map<int, double> shares;
    for (const int cmp : cmps) shares[cmp] = 1 / static_cast<double>(cmps.size());
    const auto episodes = static_cast<int>(config.logging.noise_episodes / cmps.size());
    // A short run cannot afford the evaluation's own sizes.
    EnvSpec spec = judged_;
    EvaluationSpec& sizes = spec.evaluation;
    sizes.horizon = config.rollout.horizon;
    sizes.group_size =
        std::min(sizes.group_size, std::max(episodes / 2, sizes.horizon > 1 ? 1 : 2));
    sizes.k =
        static_cast<int>(std::min<int64_t>(sizes.k, int64_t{sizes.group_size} * sizes.horizon - 1));
    const EvaluationJob job{.spec = spec,
                            .policy = agent_->policy(),
                            .source = job_.source,
                            .pool = job_.pool,
                            .episodes = std::max(1, episodes / sizes.group_size * sizes.group_size),
                            .seed = static_cast<uint64_t>(config.seed),
                            .count_start = config.algorithm.count_start,
                            .constraints = *FindConstraints(config.constraints, spec_)};
    ROAM_ASSIGN_OR_RETURN(const NoiseComparison comparison,
                          NoiseComparison::Make(job, shares, stop_));
    Tell(&TrainingObserver::OnComparison, comparison);
    Json json = comparison.ToJson();
    json["epoch"] = epoch_;
    return job_.folder.WriteComparison(json.dump(1) + "\n");
  }

  const TrainingJob& job_;
  EnvSpec spec_;
  EnvSpec judged_;
  std::unique_ptr<Agent> agent_;
  std::stop_token stop_;
  std::optional<Coverage> coverage_;
  Stopwatch since_start_;
  int first_epoch_ = 0;
  int epoch_ = 0;
  int64_t env_steps_ = job_.trial_steps;
  double violations_ = 0;  // Their share of the last epoch.
  std::set<std::string> warned_;
};

}  // namespace

absl::Status Train(const TrainingJob& job, const std::stop_token& stop) {
  ROAM_ASSIGN_OR_RETURN(EnvSpec spec, job.source.Describe(stop));
  return Catching("the learner", [&]() -> absl::Status {
    ROAM_ASSIGN_OR_RETURN(std::unique_ptr<Agent> agent,
                          MakeAgent(job.config, spec, job.pool,
                                    {.starting = !job.folder.EpochsDone(),
                                     .folder = job.folder.path(),
                                     .reward_server = job.reward_server}));
    return Trainer(job, std::move(spec), std::move(agent), stop).Run();
  });
}

}  // namespace roam
