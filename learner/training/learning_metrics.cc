#include "learner/training/learning_metrics.h"

#include "core/rpc/metrics.h"

namespace roam {
namespace {

// A class may have thousands of CMPs, and Prometheus pays for every label.
constexpr int kMaxLabelledCmps = 64;

class LearningMetrics final : public TrainingObserver {
 public:
  LearningMetrics(Metrics& metrics, int target_epochs) : metrics_(metrics) {
    Set("roam_learner_target_epochs", "Epochs that the run is to have.", target_epochs);
  }

  void OnStart(const EnvSpec& spec, int epochs_done, int64_t env_steps) override {
    spec_ = &spec;
    SetProgress(epochs_done, env_steps);
  }

  void OnEpoch(const EpochReport& report) override {
    const UpdateReport& update = report.update;
    Set("roam_learner_epoch_seconds", "Duration of the last epoch.", report.seconds);
    Set("roam_learner_entropy_mean", "Mean entropy of the groups, in nats.", report.EntropyMean());
    Set("roam_learner_entropy_var", "Highest entropy in the lower tail.", update.var);
    Set("roam_learner_entropy_cvar", "Mean entropy of the lower tail.", update.cvar);
    Set("roam_learner_kl", "KL between the last two policies' states.", update.kl);
    Set("roam_learner_coincident_ratio", "Share of particles whose radius was floored.",
        report.CoincidentShare());
    Add("roam_learner_accepted_steps_total", "Gradient steps kept.", update.accepted_steps);
    Add("roam_learner_rejected_steps_total", "Gradient steps undone.", update.rejected_steps);
    Add("roam_learner_diverged_steps_total", "Steps on which a simulation broke down.",
        static_cast<double>(report.diverged));

    auto& by_env = metrics_.Gauges("roam_learner_env_entropy", "Mean entropy of a CMP's groups.");
    for (const auto& [cmp, entropy] : report.EntropyByCmp()) {
      if (cmp < kMaxLabelledCmps) by_env.Add({{"env", spec_->cmps[cmp].name}}).Set(entropy);
    }
    auto& phases = metrics_.Counters("roam_learner_phase_seconds_total", "Time spent, by phase.");
    for (const auto& [phase, seconds] : update.phases) {
      phases.Add({{"phase", phase}}).Increment(seconds);
    }
    SetProgress(report.epoch, report.env_steps);
  }

 private:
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
