#pragma once

#include <stop_token>

#include "absl/status/statusor.h"
#include "tabular/solve/flow_problem.h"

namespace roam::tabular {

struct FlowSolution {
  Vector x;
  Vector advantages;  // A'y for the multipliers y: within a state, the best actions have the most.
  double value = 0;
  double bound = 0;  // The Lagrangian's maximum at y, which no feasible point exceeds.
  int iterations = 0;
};

// Maximises by a primal-dual interior-point method with Mehrotra's predictor and corrector. It aims
// for a duality gap of 1e-9, and fails with an internal error if it cannot reach 1e-6.
absl::StatusOr<FlowSolution> Maximise(const FlowProblem& problem, const FlowObjective& objective,
                                      const std::stop_token& stop);

}  // namespace roam::tabular
