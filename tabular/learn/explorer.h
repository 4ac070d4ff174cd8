#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tabular/learn/transition_counts.h"
#include "tabular/solve/solve.h"

namespace roam::tabular {

// The discount with which the baselines and the goal task plan.
inline constexpr double kPlanningGamma = 0.99;

// The learners of thesis 7.5.
enum class Strategy : uint8_t {
  kMaxEnt,      // Frank-Wolfe (algorithm 5) on the estimated model.
  kCountBased,  // Plans for a reward of 1 / (1 + visits).
  kRandom,
  kIdeal,  // IDE3AL (algorithm 6): solves a program on the estimated model.
};

// The first three, in order.
const std::vector<std::string>& BaselineNames();

struct ExplorerOptions {
  Strategy strategy = Strategy::kIdeal;
  // IDE3AL's program. The baselines take a random action with its probability xi.
  SolveOptions program = {};

  std::string Label() const;
};

// Turns counts into a policy, or for MaxEnt into a mixture. It starts uniform.
class Explorer {
 public:
  Explorer(const FiniteMdp& mdp, ExplorerOptions options);

  absl::Status Update(const TransitionCounts& counts);

  Untried untried() const {
    return options_.strategy == Strategy::kMaxEnt ? Untried::kNowhere : Untried::kAnywhere;
  }

  // One member of the mixture.
  const Policy& Draw(Rng& rng) const { return policies_[rng.Weighted(weights_)]; }

  // The long-run distribution over pairs in `mdp`, which must be the same in every call. It is for
  // scoring: Update() never sees it.
  absl::StatusOr<Vector> PairsIn(const FiniteMdp& mdp);

 private:
  Policy Greedy(const FiniteMdp& model, const Vector& rewards);
  absl::Status AddMaxEntMember(const TransitionCounts& counts, const FiniteMdp& model);
  void Become(Policy policy);

  ExplorerOptions options_;
  std::vector<Policy> policies_;
  Vector weights_;
  std::vector<Vector> true_pairs_;  // Of the first policies.
  Vector values_;                   // Of the last plan, from which the next starts.
  Vector believed_;                 // MaxEnt's estimate of its state distribution.
  int updates_ = 0;
};

}  // namespace roam::tabular
