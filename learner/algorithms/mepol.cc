#include "learner/algorithms/mepol.h"

#include <utility>

#include "core/base/policy/policy_file.h"
#include "core/base/status.h"
#include "core/base/system/stopwatch.h"
#include "learner/algorithms/prefit.h"
#include "learner/entropy/risk.h"
#include "learner/update/trust_region.h"

namespace roam {
namespace {

class Mepol final : public Algorithm {
 public:
  Mepol(RunConfig config, const EnvSpec& spec, EntropyMeasure measure,
        std::unique_ptr<UpdateEngine> engine, ThreadPool& pool)
      : config_(std::move(config)),
        observation_space_(spec.observation),
        architecture_(config_.policy.ArchitectureFor(spec)),
        measure_(std::move(measure)),
        engine_(std::move(engine)),
        pool_(pool) {}

  absl::Status Initialise(const std::stop_token& stop) override {
    state_.adam = Adam(architecture_.ParameterCount());
    ROAM_ASSIGN_OR_RETURN(
        state_.policy,
        Prefit(InitialWeights(architecture_, config_.policy.log_std, config_.seed),
               config_.policy.prefit, observation_space_, config_.seed, pool_, stop));
    return absl::OkStatus();
  }

  TensorFile Save() const override {
    TensorFile file;
    PutParameters(architecture_, state_.policy.parameters, "policy.", file);
    PutParameters(architecture_, state_.adam.mean, "adam.mean.", file);
    PutParameters(architecture_, state_.adam.square, "adam.square.", file);
    file.metadata["adam_steps"] = absl::StrCat(state_.adam.steps);
    return file;
  }

  absl::Status Restore(const TensorFile& saved) override {
    LearnerState state;
    state.policy.architecture = architecture_;
    ROAM_ASSIGN_OR_RETURN(state.policy.parameters, GetParameters(architecture_, "policy.", saved));
    ROAM_ASSIGN_OR_RETURN(state.adam.mean, GetParameters(architecture_, "adam.mean.", saved));
    ROAM_ASSIGN_OR_RETURN(state.adam.square, GetParameters(architecture_, "adam.square.", saved));
    ROAM_ASSIGN_OR_RETURN(state.adam.steps, saved.Count("adam_steps"));
    state_ = std::move(state);
    return absl::OkStatus();
  }

  const PolicyWeights& policy() const override { return state_.policy; }

  RolloutPlan Plan(int epoch) const override {
    return {.seed = static_cast<uint64_t>(config_.seed),
            .stage = Stage::kTraining,
            .epoch = epoch,
            .trajectories = config_.rollout.trajectories,
            .horizon = config_.rollout.horizon,
            .group_size = config_.rollout.group_size,
            .shard_size = config_.rollout.shard_size};
  }

  absl::StatusOr<UpdateReport> Update(const RolloutPlan& plan, Trajectories batch,
                                      const std::stop_token& stop) override {
    const AlgorithmConfig& settings = config_.algorithm;
    UpdateReport report;
    const Stopwatch stopwatch;
    ROAM_RETURN_IF_ERROR(measure_.Prepare(plan, batch, pool_));
    report.phases["neighbours"] = stopwatch.Seconds();
    ROAM_ASSIGN_OR_RETURN(report.batch, engine_->Begin(batch, state_));
    ROAM_ASSIGN_OR_RETURN(const Ascent ascent, Ascend(*engine_,
                                                      {.learning_rate = settings.learning_rate,
                                                       .kl_threshold = settings.kl_threshold,
                                                       .max_steps = settings.max_steps,
                                                       .max_backtracks = settings.max_backtracks},
                                                      stop));
    ROAM_ASSIGN_OR_RETURN(LearnerState next, engine_->End(report.phases));
    if (FirstNonFinite(next.adam.square)) return absl::InternalError("the gradient is not finite");
    state_ = std::move(next);

    const Tail tail = LowerTail(report.batch.entropies, settings.alpha);
    const StepScore reached = ascent.last_accepted.value_or(StepScore{.cvar = tail.cvar, .kl = 0});
    report.tail = tail.groups;
    report.var = tail.var;
    report.cvar = tail.cvar;
    report.predicted_cvar = reached.cvar;
    report.kl = reached.kl;
    report.accepted_steps = ascent.accepted_steps;
    report.rejected_steps = ascent.rejected_steps;
    return report;
  }

 private:
  RunConfig config_;
  Space observation_space_;
  PolicyArchitecture architecture_;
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
