#include <algorithm>
#include <utility>

#include "core/base/policy/policy_file.h"
#include "core/base/status.h"
#include "core/base/system/stopwatch.h"
#include "learner/algorithms/reward_setup.h"
#include "learner/rewards/reservoir.h"
#include "learner/rewards/state_rewards.h"

namespace roam {
namespace {

// Frank-Wolfe with steps of 1 / (members + 1), which keep the shares equal.
void Join(const PolicyWeights& member, PolicyWeights& mixture) {
  mixture.architecture = member.architecture;
  mixture.parameters.insert(mixture.parameters.end(), member.parameters.begin(),
                            member.parameters.end());
  const size_t members = mixture.shares.size() + 1;
  mixture.shares.assign(members, 1 / static_cast<float>(members));
}

// A round is one epoch that samples the mixture, to estimate its density, and `member_epochs` in
// which a fresh policy learns to go where that is low. Then the policy joins the mixture.
class MaxEnt final : public Algorithm {
 public:
  explicit MaxEnt(RewardSetup setup)
      : setup_(std::move(setup)),
        visited_(setup_.choices().features.dim(), settings().replay_size) {}

  absl::Status Initialise(const std::stop_token& stop) override {
    ROAM_ASSIGN_OR_RETURN(member_, setup_.FreshState(setup_.config().seed, stop));
    Join(member_.actor.policy, mixture_);
    return absl::OkStatus();
  }

  TensorFile Save() const override {
    TensorFile file;
    member_.Save(file);
    visited_.Save(file);
    PutPolicy(mixture_, "mixture.", file);
    return file;
  }

  absl::Status Restore(const TensorFile& saved) override {
    ROAM_ASSIGN_OR_RETURN(ActorCritic member, setup_.optimiser().Restore(saved));
    ROAM_ASSIGN_OR_RETURN(PolicyWeights mixture, GetPolicy("mixture.", saved));
    Reservoir visited = visited_;
    ROAM_RETURN_IF_ERROR(visited.Restore(saved));
    member_ = std::move(member);
    mixture_ = std::move(mixture);
    visited_ = std::move(visited);
    return absl::OkStatus();
  }

  const PolicyWeights& policy() const override { return mixture_; }

  const PolicyWeights& Sampler(int epoch) const override {
    return PlaceInRound(epoch) == 0 ? mixture_ : member_.actor.policy;
  }

  RolloutPlan Plan(int epoch) const override {
    RolloutPlan plan = TrainingPlan(setup_.config(), epoch);
    plan.next_observations = PlaceInRound(epoch) > 0;
    if (PlaceInRound(epoch) == 0) plan.trajectories *= settings().density_batches;
    return plan;
  }

  absl::StatusOr<UpdateReport> Update(const RolloutPlan& plan, Trajectories batch,
                                      const std::stop_token& stop) override {
    if (stop.stop_requested()) return Interrupted();
    const ParticleSpace& features = setup_.choices().features;
    const std::vector<float> values = features.Extract(batch, 0, batch.count);
    const Points states{.values = values, .dim = features.dim()};
    UpdateReport report;
    ROAM_RETURN_IF_ERROR(setup_.Measure(plan, batch, report).status());
    report.of_mixture = PlaceInRound(plan.epoch) == 0;
    ROAM_RETURN_IF_ERROR(*report.of_mixture ? StartRound(plan, states, stop)
                                            : TrainMember(plan, batch, states, report, stop));
    return report;
  }

 private:
  const AlgorithmConfig& settings() const { return setup_.config().algorithm; }

  int PlaceInRound(int64_t epoch) const {
    return static_cast<int>((epoch - 1) % (settings().member_epochs + 1));
  }

  absl::Status StartRound(const RolloutPlan& plan, Points states, const std::stop_token& stop) {
    ROAM_ASSIGN_OR_RETURN(member_, setup_.FreshState(plan.Seed(Purpose::kMember, 0), stop));
    Rng rng(plan.Seed(Purpose::kReplay, 0));
    visited_.Clear();
    visited_.Add(states, rng);
    return absl::OkStatus();
  }

  absl::Status TrainMember(const RolloutPlan& plan, const Trajectories& batch, Points states,
                           UpdateReport& report, const std::stop_token& stop) {
    const Stopwatch stopwatch;
    ROAM_ASSIGN_OR_RETURN(const Floats rewards,
                          DensityRewards(states, visited_.points(), settings(), setup_.compute()));
    report.phases["rewards"] = stopwatch.Seconds();
    ActorCritic next = member_;
    const int place = PlaceInRound(plan.epoch);
    ROAM_ASSIGN_OR_RETURN(const Improvement improvement,
                          setup_.optimiser().Improve({.plan = plan,
                                                      .batch = batch,
                                                      .stretches = WholeTrajectories(batch),
                                                      .rewards = rewards},
                                                     place, next, stop));
    member_ = std::move(next);
    if (place == settings().member_epochs) Join(member_.actor.policy, mixture_);
    report.SetImprovement(improvement);
    return absl::OkStatus();
  }

  RewardSetup setup_;
  PolicyWeights mixture_;
  ActorCritic member_;
  Reservoir visited_;
};

}  // namespace

std::unique_ptr<Algorithm> MakeMaxEnt(RewardSetup setup) {
  return std::make_unique<MaxEnt>(std::move(setup));
}

}  // namespace roam
