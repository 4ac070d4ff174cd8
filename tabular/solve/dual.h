#pragma once

#include <optional>
#include <stop_token>

#include "absl/status/statusor.h"
#include "tabular/chain/policy.h"
#include "tabular/solve/flow_problem.h"

namespace roam::tabular {

struct DualOptions {
  double xi = 0;                     // The least probability of an action.
  std::optional<double> gamma = {};  // Without one, for the long run from the start.
  FlowObjective objective = {};      // The state entropy by default.
  std::stop_token stop = {};
};

// A policy attains a figure if it comes this near.
inline constexpr double kAttained = 1e-6;

struct DualOptimum {
  double objective = 0;  // What `policy` attains from the start.
  double gap = 0;        // No policy does better by more than this, even with memory.
  int iterations = 0;
  // The best distribution. Unless `optimal`, a mixture of policies has it, and `policy` does not.
  Vector distribution;
  Policy policy;  // Uniform in the states that the start cannot reach.
  bool optimal = true;
};

// Maximises over state-action distributions (thesis 6.2). The long run's optimum may need some runs
// to stay in an end component and others to leave it, which no stationary policy can do. Then a
// branch and bound of limited size chooses, for each component, one or the other.
absl::StatusOr<DualOptimum> SolveDual(const FiniteMdp& mdp, const DualOptions& options);

}  // namespace roam::tabular
