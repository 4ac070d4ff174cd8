#include "learner/algorithms/mepol.h"

#include <utility>

#include "core/base/status.h"
#include "core/base/system/stopwatch.h"
#include "learner/algorithms/prefit.h"
#include "learner/update/saved_state.h"
#include "learner/update/trust_region.h"

namespace roam {
namespace {

class Mepol final : public Algorithm {
 public:
  Mepol(RunConfig config, EnvSpec spec, EntropyMeasure measure,
        std::unique_ptr<UpdateEngine> engine, ThreadPool& pool)
      : config_(std::move(config)),
        spec_(std::move(spec)),
        measure_(std::move(measure)),
        engine_(std::move(engine)),
        pool_(pool) {}

  absl::Status Initialise(const std::stop_token& stop) override {
    ROAM_ASSIGN_OR_RETURN(state_.policy,
                          PrefittedPolicy(config_.policy, spec_, config_.seed, pool_, stop));
    state_.adam = Adam(std::ssize(state_.policy.parameters));
    return absl::OkStatus();
  }

  TensorFile Save() const override {
    TensorFile file;
    PutLearnerState(state_, "", file);
    return file;
  }

  absl::Status Restore(const TensorFile& saved) override {
    ROAM_ASSIGN_OR_RETURN(state_,
                          GetLearnerState(config_.policy.ArchitectureFor(spec_), "", saved));
    return absl::OkStatus();
  }

  const PolicyWeights& policy() const override { return state_.policy; }

  RolloutPlan Plan(int epoch) const override { return TrainingPlan(config_, epoch); }

  absl::StatusOr<UpdateReport> Update(const RolloutPlan& plan, Trajectories batch,
                                      const std::stop_token& stop) override {
    const AlgorithmConfig& settings = config_.algorithm;
    UpdateReport report;
    const Stopwatch stopwatch;
    ROAM_RETURN_IF_ERROR(measure_.Prepare(plan, batch, pool_));
    report.phases["neighbours"] = stopwatch.Seconds();
    ROAM_ASSIGN_OR_RETURN(BatchScore score, engine_->Begin(batch, state_));
    report.SetBatch(std::move(score), settings.alpha);
    ROAM_ASSIGN_OR_RETURN(const Ascent ascent,
                          Ascend(*engine_,
                                 {.learning_rate = settings.optimiser.learning_rate,
                                  .kl_threshold = settings.optimiser.kl_threshold,
                                  .max_steps = settings.max_steps,
                                  .max_backtracks = settings.optimiser.max_backtracks},
                                 stop));
    ROAM_ASSIGN_OR_RETURN(LearnerState next, engine_->End(report.phases));
    if (FirstNonFinite(next.adam.square)) return absl::InternalError("the gradient is not finite");
    state_ = std::move(next);

    const StepScore reached =
        ascent.last_accepted.value_or(StepScore{.cvar = report.cvar, .kl = 0});

    report.predicted_cvar = reached.cvar;
    report.kl = reached.kl;
    report.accepted_steps = ascent.accepted_steps;
    report.rejected_steps = ascent.rejected_steps;
    return report;
  }

 private:
  RunConfig config_;
  EnvSpec spec_;
  EntropyMeasure measure_;
  std::unique_ptr<UpdateEngine> engine_;
  ThreadPool& pool_;
  LearnerState state_;
};

}  // namespace

std::unique_ptr<Algorithm> MakeMepol(const RunConfig& config, const EnvSpec& spec,
                                     EntropyMeasure measure, std::unique_ptr<UpdateEngine> engine,
                                     ThreadPool& pool) {
  return std::make_unique<Mepol>(config, spec, std::move(measure), std::move(engine), pool);
}

}  // namespace roam
