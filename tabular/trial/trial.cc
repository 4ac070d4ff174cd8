#include "tabular/trial/trial.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/status.h"
#include "tabular/solve/dual.h"

namespace roam::tabular {
namespace {

constexpr double kTieWeight = 1e-7;

absl::Status CheckTarget(Vector& target, int states) {
  ROAM_RETURN_IF_ERROR(NormaliseDistribution(target, states));
  if (const auto zero = std::ranges::find(target, 0); zero != target.end()) {
    return BadInput("entry ", zero - target.begin(),
                    " is 0, so one visit would make KL infinite; give it a small probability");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Trials> Trials::Make(const FiniteMdp& mdp, TrialTask task, int count) {
  if (task.length < 1) return BadInput("--length: expected the number of states in a trial");
  if (count < 1 || int64_t{count} * task.length > kMaxTrialStates) {
    return BadInput("--trials: expected at least one, and at most ", kMaxTrialStates,
                    " states in all; got ", count, " of ", task.length);
  }
  if (task.goal == TrialGoal::kKl) {
    ROAM_RETURN_IF_ERROR(InContext("--target", CheckTarget(task.target, mdp.states())));
  }
  if (task.goal == TrialGoal::kCvar) {
    if (std::ssize(task.rewards) != mdp.states() ||
        !std::ranges::all_of(task.rewards, [](double reward) { return std::isfinite(reward); })) {
      return BadInput("--rewards: expected a finite number for each of the ", mdp.states(),
                      " states, got ", task.rewards.size(), " values");
    }
    if (const bool valid = task.alpha > 0 && task.alpha <= 1; !valid) {
      return BadInput("--alpha is ", task.alpha, "; expected above 0 and at most 1");
    }
  }
  return Trials(mdp, std::move(task), count);
}

Trials::Trials(const FiniteMdp& mdp, TrialTask task, int count)
    : mdp_(&mdp), task_(std::move(task)), count_(count), entropy_gains_(total()) {
  objective_.rewards.resize(mdp.states());
  if (task_.goal == TrialGoal::kCvar) {
    objective_ = {.entropy_weight = 0, .rewards = task_.rewards};
    return;
  }
  for (int state = 0; task_.goal == TrialGoal::kKl && state < mdp.states(); ++state) {
    objective_.rewards[state] = std::log(task_.target[state]);
  }
  double before = 0;
  for (int visits = 0; visits < total(); ++visits) {
    const double share = (visits + 1.0) / total();
    const double after = -share * std::log(share);
    entropy_gains_[visits] = after - std::exchange(before, after);
  }
}

double Trials::Utility(double score, double threshold) const {
  if (task_.goal != TrialGoal::kCvar) return score;
  return threshold - std::max(0.0, threshold - score) / task_.alpha;
}

double Trials::Limit(const Policy& policy) const {
  const FiniteMdp chain = Induce(mdp(), policy);
  Vector now = chain.initial();
  Vector mean(now.size());
  for (int step = 0; step < task_.length; ++step) {
    Vector then(now.size());
    for (int state = 0; state < chain.states(); ++state) {
      mean[state] += now[state] / task_.length;
      for (const auto& [next, share] : chain.Successors(state)) then[next] += now[state] * share;
    }
    now = std::move(then);
  }
  return objective_.entropy_weight * Entropy(mean) + Dot(objective_.rewards, mean);
}

absl::StatusOr<Policy> Trials::InfiniteTrialsPolicy(const std::stop_token& stop) const {
  FlowObjective objective = objective_;
  objective.tie_weight = kTieWeight;
  // The solver's tolerances are absolute, and a linear objective's optimum ignores its scale.
  if (const auto [least, most] = std::ranges::minmax(objective.rewards);
      task_.goal == TrialGoal::kCvar) {
    for (double& reward : objective.rewards) {
      reward = most > least ? (reward - least) / (most - least) : 0;
    }
  }
  ROAM_ASSIGN_OR_RETURN(DualOptimum optimum,
                        SolveDual(mdp(), {.objective = std::move(objective), .stop = stop}));
  return std::move(optimum.policy);
}

Performance Summarise(const Trials& trials, std::vector<Atom> atoms) {
  std::erase_if(atoms, [](const Atom& atom) { return atom.probability <= 0; });
  std::ranges::stable_sort(atoms, {}, &Atom::score);
  Performance result;
  std::vector<Atom>& merged = result.distribution;
  for (const Atom& atom : atoms) {
    if (merged.empty() || atom.score - merged.back().score > kScoreResolution) {
      // Rounding would make a KL of zero look negative.
      merged.push_back({.score = std::abs(atom.score) < 1e-14 ? 0 : atom.score});
    }
    merged.back().probability += atom.probability;
  }
  double below = 0;
  for (const Atom& atom : merged) {
    if (below < trials.task().alpha) result.value_at_risk = atom.score;
    below += atom.probability;
  }
  for (const Atom& atom : merged) {
    result.value += atom.probability * trials.Utility(atom.score, result.value_at_risk);
  }
  return result;
}

}  // namespace roam::tabular
