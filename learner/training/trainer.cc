#include "learner/training/trainer.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "core/base/system/stopwatch.h"
#include "core/base/text.h"
#include "learner/algorithms/algorithm.h"
#include "learner/run/heatmap.h"

namespace roam {
namespace {

constexpr double kCommonCoincidence = 0.1;

class Trainer {
 public:
  Trainer(const TrainingJob& job, EnvSpec spec, std::unique_ptr<Algorithm> algorithm,
          std::stop_token stop)
      : job_(job),
        spec_(std::move(spec)),
        algorithm_(std::move(algorithm)),
        stop_(std::move(stop)) {}

  absl::Status Run() {
    ROAM_RETURN_IF_ERROR(StartOrResume());
    WarnOfShortSchedule();
    WarnOfUnfinishedRound();
    Tell(&TrainingObserver::OnStart, spec_, epoch_, env_steps_);
    first_epoch_ = epoch_;
    since_start_.Lap();
    const int every = job_.config.logging.heatmap_every;
    while (epoch_ < job_.config.epochs) {
      if (every > 0 && epoch_ % every == 0) ROAM_RETURN_IF_ERROR(WriteHeatmap());
      ROAM_RETURN_IF_ERROR(RunEpoch());
    }
    ROAM_RETURN_IF_ERROR(WriteHeatmap());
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
    if (!job_.folder.EpochsDone()) ROAM_RETURN_IF_ERROR(algorithm_->Initialise(stop_));
    ROAM_ASSIGN_OR_RETURN(const std::optional<Checkpoint> checkpoint,
                          job_.folder.Begin(job_.config, spec_));
    if (!checkpoint) return Commit("");
    ROAM_RETURN_IF_ERROR(InContext("the checkpoint does not fit this run",
                                   algorithm_->Restore(checkpoint->algorithm)));
    epoch_ = checkpoint->epoch;
    env_steps_ = checkpoint->env_steps;
    return job_.folder.WritePolicy(algorithm_->policy());
  }

  absl::Status RunEpoch() {
    const Stopwatch stopwatch;
    const RolloutPlan plan = algorithm_->Plan(epoch_ + 1);
    ROAM_ASSIGN_OR_RETURN(Trajectories batch,
                          job_.source.Collect(plan, algorithm_->Sampler(epoch_ + 1), stop_));
    const double rollout_seconds = stopwatch.Seconds();

    EpochReport report;
    report.steps = batch.steps();
    report.diverged = std::ranges::count(batch.endings, Ending::kDiverged);
    ROAM_ASSIGN_OR_RETURN(report.update, algorithm_->Update(plan, std::move(batch), stop_));
    report.update.phases["rollout"] = rollout_seconds;
    if (report.update.returns) report.steps = report.update.returns->steps;
    report.epoch = ++epoch_;
    report.env_steps = env_steps_ += report.steps;
    for (int group = 0; group < std::ssize(report.update.batch.entropies); ++group) {
      report.draws.push_back(plan.DrawCmp(spec_, group));
    }
    report.peak_memory_bytes = PeakMemoryBytes();
    report.seconds = stopwatch.Seconds();

    ROAM_RETURN_IF_ERROR(Commit(report.ToJsonLine(spec_)));
    WarnOfTrouble(report);
    report.seconds_left =
        since_start_.Seconds() / (epoch_ - first_epoch_) * (job_.config.epochs - epoch_);
    Tell(&TrainingObserver::OnEpoch, report);
    return absl::OkStatus();
  }

  absl::Status Commit(std::string_view metrics_line) {
    const Stopwatch stopwatch;
    absl::Status status = job_.folder.Commit(
        metrics_line, {.epoch = epoch_, .env_steps = env_steps_, .algorithm = algorithm_->Save()},
        algorithm_->policy());
    Tell(&TrainingObserver::OnUpkeep, "checkpoint", stopwatch.Seconds());
    if (!status.ok()) Tell(&TrainingObserver::OnCheckpointFailed);
    return status;
  }

  void WarnOfShortSchedule() const {
    const RunConfig& config = job_.config;
    const int length =
        (config.finetuning() ? config.finetune.optimiser : config.algorithm.optimiser)
            .schedule_epochs;
    const Method method = config.algorithm.method;
    const bool follows_run =
        config.finetuning() || (!config.algorithm.mepol() && method != Method::kMaxEnt);
    if (!follows_run || length == 0 || length >= config.epochs) return;
    Warn("the learning rate is nearly 0 after epoch ", length, "; a new run with a higher ",
         config.finetuning() ? "finetune" : "algorithm", ".schedule_epochs would use all ",
         config.epochs);
  }

  void WarnOfUnfinishedRound() const {
    const RunConfig& config = job_.config;
    if (config.finetuning() || config.algorithm.method != Method::kMaxEnt) return;
    const int64_t round = config.algorithm.member_epochs + 1;
    const int64_t unused = config.epochs % round;
    if (unused == 0) return;
    Warn("MaxEnt adds a policy every ", round, " epochs, so the last ", unused,
         " will not change the result; --epochs ", config.epochs - unused + round,
         " would finish that round");
  }

  // Each warning comes once.
  void WarnOfTrouble(const EpochReport& report) {
    if (report.CoincidentShare() >= kCommonCoincidence &&
        !std::exchange(warned_of_coincidence_, true)) {
      Warn(
          absl::StrFormat("in epoch %d, %.0f%% of the particles lie within algorithm.min_radius of "
                          "%d or more others. Look for an agent that is stuck, or set "
                          "algorithm.estimator to counts for discrete features",
                          epoch_, 100 * report.CoincidentShare(), job_.config.algorithm.k));
    }
    if (report.diverged > 0 && !std::exchange(warned_of_divergence_, true)) {
      Warn("in epoch ", epoch_, ", a simulation diverged ", Counted(report.diverged, "time"),
           ". Such episodes count as standing still; diverged_steps in metrics.jsonl keeps count");
    }
    if (report.update.predicted_cvar && report.update.accepted_steps == 0 &&
        !std::exchange(warned_of_standstill_, true)) {
      Warn("in epoch ", epoch_,
           ", even the shortest step left the trust region; lower "
           "algorithm.learning_rate or raise algorithm.kl_threshold");
    }
  }

  std::vector<int> CmpsToShow() const {
    const absl::StatusOr<Task> task = Task::Find(job_.config.finetune, spec_);
    if (!task.ok() || task->cmps.empty()) return SpreadOfCmps(spec_, kMaxHeatmapPanels);
    return {task->cmps.begin(),
            task->cmps.begin() + std::min<int64_t>(std::ssize(task->cmps), kMaxHeatmapPanels)};
  }

  // From fresh episodes, because a training batch may hold few or none of a rare CMP.
  absl::Status WriteHeatmap() {
    if (!spec_.heatmap) return absl::OkStatus();
    const Stopwatch stopwatch;
    const HeatmapSpec grid = *spec_.heatmap;
    RolloutPlan plan = algorithm_->Plan(epoch_);
    const std::vector<int> cmps = CmpsToShow();
    if (plan.episode_steps > 0) plan.horizon = std::exchange(plan.episode_steps, 0);
    plan.next_observations = false;
    plan.stage = Stage::kHeatmap;
    plan.trajectories = job_.config.logging.heatmap_episodes;
    plan.group_size = 1;
    std::vector<HeatmapPanel> panels;
    for (const int cmp : cmps) {
      plan.cmps = {cmp};
      ROAM_ASSIGN_OR_RETURN(const Trajectories batch,
                            job_.source.Collect(plan, algorithm_->policy(), stop_));
      panels.push_back({.cmp = cmp, .visitation = Visitation(grid)});
      panels.back().visitation.Add(batch);
    }
    ROAM_ASSIGN_OR_RETURN(
        const std::string png,
        DrawHeatmap(absl::StrCat(job_.config.name, ", epoch ", epoch_), spec_, grid, panels));
    Tell(&TrainingObserver::OnUpkeep, "heatmap", stopwatch.Seconds());
    return job_.folder.WriteHeatmap(png);
  }

  const TrainingJob& job_;
  EnvSpec spec_;
  std::unique_ptr<Algorithm> algorithm_;
  std::stop_token stop_;
  Stopwatch since_start_;
  int first_epoch_ = 0;
  int epoch_ = 0;
  int64_t env_steps_ = 0;
  bool warned_of_coincidence_ = false;
  bool warned_of_divergence_ = false;
  bool warned_of_standstill_ = false;
};

}  // namespace

absl::Status Train(const TrainingJob& job, const std::stop_token& stop) {
  ROAM_ASSIGN_OR_RETURN(EnvSpec spec, job.source.Describe(stop));
  ROAM_ASSIGN_OR_RETURN(std::unique_ptr<Algorithm> algorithm,
                        MakeAlgorithm(job.config, spec, job.pool));
  return Trainer(job, std::move(spec), std::move(algorithm), stop).Run();
}

}  // namespace roam
