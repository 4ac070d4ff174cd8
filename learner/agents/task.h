#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/rollout/episodes.h"
#include "core/base/run/finetune_config.h"
#include "learner/dataset/episode.h"
#include "learner/rewards/reward_client.h"

namespace roam {

// What `finetune.task` comes to in one environment.
struct Task {
  // A KeyError() on an unknown task, feature or CMP.
  static absl::StatusOr<Task> Find(const FinetuneConfig& config, const EnvSpec& spec,
                                   const RewardServer& server = {});

  // Makes `plan` pursue this task, in trajectories that each hold at least `steps` steps of whole
  // episodes; with 1, exactly one episode.
  void ApplyTo(RolloutPlan& plan, int steps) const;

  // Gives the segments of a batch their rewards, where the actors could not.
  absl::Status Pay(Batch& batch) const;
  // The same for episodes of another run, whose policy held its actions for `hold` steps. A goal
  // cuts them where they arrive. The config must say what the task pays.
  absl::StatusOr<std::vector<Episode>> Label(std::vector<Episode> episodes, int hold) const;

  // One of these three is set.
  std::string of_environment;
  std::optional<Goal> goal;
  std::shared_ptr<RewardClient> function;

  std::vector<int> cmps;  // Empty to draw by weight.
  int horizon = 0;
  std::optional<int> success;  // The feature by which the environment reports it.
};

// Undiscounted. An episode that was cut short counts, as in the thesis's curves.
struct ReturnScore {
  void Add(const Trajectories& batch, const std::vector<Segment>& more);

  double average_return() const { return total_reward / static_cast<double>(episodes); }
  double success_rate() const {
    return static_cast<double>(successes) / static_cast<double>(episodes);
  }

  std::optional<int> success = std::nullopt;  // The task's.
  int64_t episodes = 0;
  // Episodes in which that was ever positive, or without it, that terminated on a positive reward.
  int64_t successes = 0;
  int64_t steps = 0;
  double total_reward = 0;
};

}  // namespace roam
