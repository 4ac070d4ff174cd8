#include "learner/run/learning_metrics.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/rpc/metrics.h"
#include "learner/entropy/risk.h"

namespace roam {
namespace {

// A class may have thousands of CMPs, and Prometheus pays for every label.
constexpr int kMaxLabelledCmps = 64;

// The metrics that dashboards know by a name of their own.
struct OwnGauge {
  std::string_view metric;
  const char* name;
  const char* help;
};
constexpr auto kOwnGauges = std::to_array<OwnGauge>({
    {"kl", "roam_learner_kl",
     "KL between the last two policies: of states for MEPOL, else of actions."},
    {"average_return", "roam_learner_average_return",
     "Mean undiscounted return of the last batch."},
    {"success_rate", "roam_learner_success_ratio", "Share of its episodes that reached the goal."},
    {"entropy_mean", "roam_learner_entropy_mean", "Mean entropy of the groups, in nats."},
    {"entropy_var", "roam_learner_entropy_var", "Highest entropy in the lower tail."},
    {"entropy_cvar", "roam_learner_entropy_cvar", "Mean entropy of the lower tail."},
    {"coincident_share", "roam_learner_coincident_ratio",
     "Share of particles that coincide with k others."},
});

class LearningMetrics final : public TrainingObserver {
 public:
  LearningMetrics(Metrics& metrics, int target_epochs) : metrics_(metrics) {
    OnBudget(target_epochs);
    // Present from the start, so that Prometheus sees the first increase.
    SetFinished(0);
    AddFailedCheckpoints(0);
    AddSteps({});
  }

  void OnBudget(int epochs) override {
    Set("roam_learner_target_epochs", "Epochs that the run is to have.", epochs);
  }

  void OnStart(const EnvSpec& spec, int epochs_done, int64_t env_steps) override {
    spec_ = &spec;
    SetProgress(epochs_done, env_steps);
  }

  void OnEpoch(const EpochReport& report) override {
    const UpdateReport& update = report.update;
    Set("roam_learner_epoch_seconds", "Duration of the last epoch.", report.seconds);
    Set("roam_learner_seconds_left", "An estimate of the time until the run is done.",
        report.seconds_left);
    for (const auto& [name, unused] : update.metrics) Publish(name, update.Get(name).value_or(0));
    if (!report.draws.empty()) SetByCmp(report);
    AddSteps(report);
    for (const auto& [phase, seconds] : update.phases) OnUpkeep(phase, seconds);
    SetProgress(report.epoch, report.env_steps);
  }

  void OnUpkeep(const std::string& phase, double seconds) override {
    metrics_.Counters("roam_learner_phase_seconds_total", "Time spent, by phase.")
        .Add({{"phase", phase}})
        .Increment(seconds);
  }
  void OnCheckpointFailed() override { AddFailedCheckpoints(1); }
  void OnFinish() override { SetFinished(1); }

 private:
  void Publish(const std::string& name, double value) {
    const auto* own = std::ranges::find(kOwnGauges, name, &OwnGauge::metric);
    if (own != kOwnGauges.end()) return Set(own->name, own->help, value);
    metrics_.Gauges("roam_learner_metric", "Any other number of the last epoch, by its name.")
        .Add({{"name", name}})
        .Set(value);
  }

  void SetByCmp(const EpochReport& report) {
    const auto label_of = [&](size_t group) {
      return std::min(report.draws[group].cmp, kMaxLabelledCmps);
    };
    const size_t labels = std::min<size_t>(spec_->cmps.size(), kMaxLabelledCmps + 1);
    std::vector<std::vector<double>> entropies(labels);
    std::vector<int> in_tail(labels);
    for (size_t group = 0; group < report.draws.size(); ++group) {
      entropies[label_of(group)].push_back(report.update.entropies[group]);
    }
    for (const int group : report.update.tail) ++in_tail[label_of(group)];

    auto& entropy = metrics_.Gauges("roam_learner_env_entropy", "Mean entropy of a CMP's groups.");
    auto& tail = metrics_.Gauges("roam_learner_tail_groups", "A CMP's groups in the lower tail.");
    for (size_t i = 0; i < labels; ++i) {
      const prometheus::Labels label = {
          {"env", i < kMaxLabelledCmps ? spec_->cmps[i].name : "(others)"}};
      if (!entropies[i].empty()) entropy.Add(label).Set(Mean(entropies[i]));
      tail.Add(label).Set(in_tail[i]);
    }
  }

  void AddSteps(const EpochReport& report) {
    Add("roam_learner_accepted_steps_total", "Gradient steps kept.",
        report.update.Get("accepted_steps").value_or(0));
    Add("roam_learner_rejected_steps_total", "Gradient steps undone.",
        report.update.Get("rejected_steps").value_or(0));
    Add("roam_learner_diverged_steps_total", "Steps on which a simulation broke down.",
        static_cast<double>(report.diverged));
  }
  void SetFinished(double value) { Set("roam_learner_finished", "1 once the run is done.", value); }
  void AddFailedCheckpoints(double count) {
    Add("roam_learner_checkpoint_failures_total", "Epochs that could not be saved.", count);
  }
  void SetProgress(int epoch, int64_t env_steps) {
    Set("roam_learner_env_steps", "Training steps since the run began.",
        static_cast<double>(env_steps));
    Set("roam_learner_epoch", "Epochs finished.", epoch);
  }
  void Set(const char* name, const char* help, double value) {
    metrics_.Gauge(name, help).Set(value);
  }
  void Add(const char* name, const char* help, double value) {
    metrics_.Counter(name, help).Increment(value);
  }

  Metrics& metrics_;
  const EnvSpec* spec_ = nullptr;
};

}  // namespace

std::unique_ptr<TrainingObserver> MakeLearningMetrics(Metrics& metrics, int target_epochs) {
  return std::make_unique<LearningMetrics>(metrics, target_epochs);
}

}  // namespace roam
