#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/mdp/named_mdps.h"
#include "tabular/chain/policy.h"
#include "tabular/solve/flow_problem.h"

// Convex RL in finite trials (thesis chapters 4 and 5). The state frequencies d of some trials get
// a score, of which more is better: H(d), -KL(d || target), or the return rewards . d.

namespace roam::tabular {

inline constexpr int kMaxTrialStates = 1'000'000;

// Trials that run one after another, each from the MDP's start, and whose visits count together.
class Trials {
 public:
  // InvalidArgument, naming the flag, on a task that does not suit the MDP. `mdp` must outlive
  // this.
  static absl::StatusOr<Trials> Make(const FiniteMdp& mdp, TrialTask task, int count);

  const FiniteMdp& mdp() const { return *mdp_; }
  const TrialTask& task() const { return task_; }
  int count() const { return count_; }
  int total() const { return count_ * task_.length; }  // Of states.

  // Whether the state numbered `step` ends a trial, so that the next is a start.
  bool Restarts(int step) const { return (step + 1) % task_.length == 0; }

  // What one more visit adds to the score, after `visits` to that state.
  double Gain(int state, int visits) const {
    return entropy_gains_[visits] + objective_.rewards[state] / total();
  }

  // A score as the user knows it: KL is positive.
  double Reported(double score) const { return task_.goal == TrialGoal::kKl ? 0 - score : score; }

  // What is maximised in the mean in order to maximise CVaR, once `threshold` is the right one.
  double Utility(double score, double threshold) const;

  // The limit of a policy's value as the trials grow in number: the score of its mean frequencies.
  double Limit(const Policy& policy) const;

  // The policy of thesis 4.6, which maximises the score of its stationary distribution. Of several,
  // the one of greatest state-action entropy.
  absl::StatusOr<Policy> InfiniteTrialsPolicy(const std::stop_token& stop) const;

 private:
  Trials(const FiniteMdp& mdp, TrialTask task, int count);

  const FiniteMdp* mdp_;
  TrialTask task_;
  int count_;
  FlowObjective objective_;
  Vector entropy_gains_;
};

// Scores that differ by less count as the same.
inline constexpr double kScoreResolution = 1e-10;

struct Atom {
  double score = 0;
  double probability = 0;
};

// How a policy does. Scores are not yet Reported().
struct Performance {
  double value = 0;                           // The mean score, or its CVaR.
  std::optional<double> standard_error = {};  // If it was sampled more than once.
  double value_at_risk = 0;                   // For CVaR.
  std::vector<Atom> distribution = {};        // Of the score, ascending.
};

// From scores in any order, which may repeat.
Performance Summarise(const Trials& trials, std::vector<Atom> atoms);

}  // namespace roam::tabular
