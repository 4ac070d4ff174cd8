#include <optional>
#include <utility>

#include "core/base/status.h"
#include "core/base/system/stopwatch.h"
#include "learner/algorithms/reward_setup.h"
#include "learner/rewards/replay_reward.h"
#include "learner/rewards/state_rewards.h"

namespace roam {
namespace {

class RewardDriven final : public Algorithm {
 public:
  explicit RewardDriven(RewardSetup setup) : setup_(std::move(setup)) {
    const RunConfig& config = setup_.config();
    if (config.algorithm.method == Method::kAlphaPpo) return;
    state_.replay.emplace(config.algorithm, setup_.choices().features.dim(), setup_.choices().image,
                          config.seed, setup_.compute());
  }

  absl::Status Initialise(const std::stop_token& stop) override {
    ROAM_ASSIGN_OR_RETURN(state_.networks, setup_.FreshState(setup_.config().seed, stop));
    return absl::OkStatus();
  }

  TensorFile Save() const override {
    TensorFile file;
    state_.networks.Save(file);
    if (state_.replay) state_.replay->Save(file);
    return file;
  }

  absl::Status Restore(const TensorFile& saved) override {
    State state = state_;
    ROAM_ASSIGN_OR_RETURN(state.networks, setup_.optimiser().Restore(saved));
    if (state.replay) ROAM_RETURN_IF_ERROR(state.replay->Restore(saved));
    state_ = std::move(state);
    return absl::OkStatus();
  }

  const PolicyWeights& policy() const override { return state_.networks.actor.policy; }

  RolloutPlan Plan(int epoch) const override {
    RolloutPlan plan = TrainingPlan(setup_.config(), epoch);
    plan.next_observations = true;
    return plan;
  }

  absl::StatusOr<UpdateReport> Update(const RolloutPlan& plan, Trajectories batch,
                                      const std::stop_token& stop) override {
    State next = state_;
    UpdateReport report;
    ROAM_ASSIGN_OR_RETURN(const Floats rewards, Reward(plan, batch, next, report));
    // The entropy is that of whole trajectories, so what follows a reset counts too.
    Lesson lesson{
        .plan = plan, .batch = batch, .stretches = WholeTrajectories(batch), .rewards = rewards};
    if (!next.replay && plan.group_size == 1) {
      // A lone trajectory's rewards add up to its entropy, which a value beyond it would only blur.
      for (Stretch& stretch : lesson.stretches) stretch.ending = Ending::kTerminated;
    }
    for (const int group : report.tail) {
      for (int i = 0; i < plan.group_size; ++i)
        lesson.teaching.push_back(group * plan.group_size + i);
    }
    const auto epoch = static_cast<int>(plan.epoch);
    ROAM_ASSIGN_OR_RETURN(const Improvement improvement,
                          setup_.optimiser().Improve(lesson, epoch, next.networks, stop));
    state_ = std::move(next);
    report.SetImprovement(improvement);
    return report;
  }

 private:
  struct State {
    ActorCritic networks;
    std::optional<ReplayReward> replay;
  };

  absl::StatusOr<Floats> Reward(const RolloutPlan& plan, Trajectories& batch, State& state,
                                UpdateReport& report) const {
    if (!state.replay) {
      ROAM_ASSIGN_OR_RETURN(const GroupEstimators groups, setup_.Measure(plan, batch, report));
      return EntropyRewards(groups, batch.steps(), setup_.choices().measure.options,
                            setup_.config().algorithm.reward_scale);
    }
    const Stopwatch stopwatch;
    const ParticleSpace& features = setup_.choices().features;
    const std::vector<float> states = features.Extract(batch, 0, batch.count);
    ROAM_ASSIGN_OR_RETURN(Floats rewards,
                          state.replay->Reward({.values = states, .dim = features.dim()},
                                               plan.Seed(Purpose::kReplay, 0)));
    report.encoder_loss = state.replay->encoder_loss();
    report.phases["rewards"] = stopwatch.Seconds();
    ROAM_RETURN_IF_ERROR(setup_.Measure(plan, batch, report).status());
    return rewards;
  }

  RewardSetup setup_;
  State state_;
};

}  // namespace

std::unique_ptr<Algorithm> MakeRewardDriven(RewardSetup setup) {
  return std::make_unique<RewardDriven>(std::move(setup));
}

}  // namespace roam
