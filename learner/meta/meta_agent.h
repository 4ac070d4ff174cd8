#pragma once

#include "learner/agents/agent.h"
#include "learner/meta/adaptation.h"
#include "learner/rewards/constrained.h"

namespace roam {

// MAML with TRPO (thesis 9.7.7), on the tasks that a subclass draws. An epoch's own batch only
// measures the meta-policy's entropy. Each task then takes two more, before and after adapting.
class MetaAgent : public Agent {
 public:
  // The keys of the subsection `maml`.
  struct Options {
    static Options Read(Settings algorithm);
    absl::Status Check(const Setup& setup, RamEstimate& ram) const;
    int BatchesPerEpoch() const { return 1 + 2 * tasks_per_epoch; }

    int tasks_per_epoch = 0;
    double discount = 0;
    MetaOptions meta;
  };

  // Its batches are small, since an epoch has so many.
  static AgentDefaults Defaults() {
    return {.trajectories = 10, .normalise = false, .adapts = false};
  }

  absl::Status Initialise(const std::stop_token& stop) override;
  TensorFile Save() const override;
  absl::Status Restore(const TensorFile& saved) override;
  const PolicyWeights& policy() const override { return policy_; }
  bool MayLag(int /*epoch*/) const final { return false; }
  absl::Status Update(const RolloutPlan& plan, Trajectories steps, UpdateReport& report,
                      const std::stop_token& stop) override;

 protected:
  // What a task changes of a batch.
  struct DrawnTask {
    std::function<void(RolloutPlan&)> apply;
    std::function<Batch(const RolloutPlan&, Trajectories)> make_batch;
  };

  // `reward` pays the tasks' batches, and does not learn from them.
  MetaAgent(Setup setup, const Options& options, const RewardRecipe& reward);

  ConstrainedReward& reward() { return reward_; }

 private:
  struct Tally {
    double reward = 0;
    int64_t episodes = 0;
    int64_t steps = 0;
    double seconds = 0;
  };

  virtual DrawnTask DrawTask(Rng& rng) const = 0;
  // Hears what the environment paid an episode on average, before and after adapting.
  virtual void ReportReturns(double /*before*/, double /*after*/, UpdateReport& /*report*/) const {}

  absl::StatusOr<TaskSteps> Play(const DrawnTask& task, RolloutPlan plan,
                                 const PolicyWeights& policy, Tally& tally,
                                 const std::stop_token& stop) const;

  Options options_;
  std::unique_ptr<Reward> unconstrained_;
  ConstrainedReward reward_;
  PolicyWeights policy_;
};

}  // namespace roam
