#pragma once

#include <optional>
#include <stop_token>

#include "absl/status/statusor.h"
#include "tabular/chain/policy.h"
#include "tabular/solve/flow_problem.h"

namespace roam::tabular {

struct DualOptions {
  double xi = 0;                     // The least probability of an action.
  std::optional<double> gamma = {};  // Without one, over all stationary distributions.
  FlowObjective objective = {};      // The state entropy by default.
  std::stop_token stop = {};
};

struct DualOptimum {
  double objective = 0;
  double gap = 0;  // No policy does better by more than this.
  int iterations = 0;
  Vector distribution;
  // Uniform in the states that no policy visits. If its chain has several closed classes,
  // `distribution` is only one of its stationary distributions.
  Policy policy;
};

// Maximises over state-action distributions (thesis 6.2).
absl::StatusOr<DualOptimum> SolveDual(const FiniteMdp& mdp, const DualOptions& options);

}  // namespace roam::tabular
