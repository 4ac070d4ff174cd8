#include "learner/agents/reward_agent.h"

#include "core/base/system/log.h"
#include "learner/agents/prefit.h"
#include "learner/optimisers/seen_inputs.h"

namespace roam {

RewardAgent::RewardAgent(Setup setup, const RewardRecipe& reward, const OptimiserRecipe& optimiser,
                         const OptimiserContext& use)
    : Agent(std::move(setup)),
      // A replay has no horizon to add up to.
      sums_to_objective_(reward.sums_to_objective && !optimiser.off_policy),
      recipe_(optimiser),
      unconstrained_(reward.make(this->setup())),
      reward_(this->setup(), *unconstrained_),
      optimiser_(optimiser.make(this->setup(), use)) {
  const RunConfig& config = this->setup().config;
  if (const int length = optimiser.schedule_epochs; length > 0 && length < config.epochs) {
    Warn("the learning rate is nearly 0 after epoch ", length, "; a new run with a higher ",
         optimiser.section, ".schedule_epochs would use all ", config.epochs);
  }
}

absl::StatusOr<PolicyWeights> RewardAgent::FirstPolicy(const std::stop_token& stop) {
  return PrefittedPolicy(setup(), setup().config.seed, stop);
}

absl::Status RewardAgent::Initialise(const std::stop_token& stop) {
  ROAM_ASSIGN_OR_RETURN(PolicyWeights policy, FirstPolicy(stop));
  optimiser_->Start(std::move(policy), setup().config.seed);
  return absl::OkStatus();
}

TensorFile RewardAgent::Save() const {
  TensorFile file;
  optimiser_->Save(file);
  reward_.Save(file);
  return file;
}

absl::Status RewardAgent::Restore(const TensorFile& saved) {
  ROAM_RETURN_IF_ERROR(optimiser_->Restore(saved));
  return reward_.Restore(saved);
}

RolloutPlan RewardAgent::Plan(int epoch) const {
  RolloutPlan plan = Agent::Plan(epoch);
  recipe_.Complete(plan);
  return plan;
}

absl::StatusOr<Batch> RewardAgent::MakeBatch(const RolloutPlan& plan, Trajectories steps,
                                             UpdateReport& report) {
  ROAM_ASSIGN_OR_RETURN(Batch batch, MeasureBatch(setup(), plan, std::move(steps), report));
  if (sums_to_objective_ && plan.group_size == 1) {
    for (Segment& segment : batch.segments) {
      if (segment.steps == plan.horizon) segment.ending = Ending::kTerminated;
    }
  }
  return batch;
}

absl::Status RewardAgent::Update(const RolloutPlan& plan, Trajectories steps, UpdateReport& report,
                                 const std::stop_token& stop) {
  ROAM_ASSIGN_OR_RETURN(const Batch batch, MakeBatch(plan, std::move(steps), report));
  ROAM_RETURN_IF_ERROR(
      optimiser_->Update(batch, reward_, static_cast<int>(plan.epoch), report, stop));
  const Stopwatch stopwatch;
  ROAM_RETURN_IF_ERROR(reward_.Learn(batch, report, stop));
  report.phases["rewards"] += stopwatch.Seconds();
  return absl::OkStatus();
}

AgentRecipe ReadRewardAgent(Settings settings, const RewardRecipe& reward, bool may_replay) {
  AgentDefaults defaults = reward.defaults;
  defaults.alpha = settings.Number("alpha", defaults.alpha, Positive(1));
  if (defaults.alpha < 1) defaults.one_group = false;
  const bool needed = reward.replay == ReplayUse::kNeeded;
  const bool usual = reward.replay == ReplayUse::kUsual && may_replay && !HasOnPolicyKeys(settings);
  const OptimiserRecipe optimiser =
      ReadOptimiser(settings, {.name = needed || usual ? "sac" : "ppo", .fixed = needed});
  defaults.off_policy = optimiser.off_policy;
  const std::vector<int> ignored = settings.Integers("ignore_inputs", {}, AtLeast(0));
  const auto check = [=](const Setup& setup, RamEstimate& ram) {
    ROAM_RETURN_IF_ERROR(CheckIgnoredInputs(ignored, setup.architecture()));
    const double steps = 1.0 * setup.config.rollout.trajectories * setup.config.rollout.horizon;
    ram.AddPretraining(setup, steps, /*next_observations=*/true);
    ROAM_RETURN_IF_ERROR(optimiser.check(setup, setup.architecture(), steps, ram));
    return reward.check ? reward.check(setup, ram) : absl::OkStatus();
  };
  const auto make = [=](Setup setup) {
    const OptimiserContext use{.cmps = SpreadOfCmps(setup.spec, kMaxCmps),
                               .ignored_inputs = ignored};
    return std::make_unique<RewardAgent>(std::move(setup), reward, optimiser, use);
  };
  return {.defaults = defaults, .check = check, .step_size = optimiser.step_size, .make = make};
}

}  // namespace roam
