#pragma once

#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "tabular/chain/policy.h"
#include "tabular/solve/interior_point.h"

// From the solution of a flow problem to a stationary policy.

namespace roam::tabular {

// By state.
Vector DistributionOf(const FiniteMdp& mdp, const FlowProblem& problem, const FlowSolution& flow);

// Of a problem without transit. Uniform in the states that have no block.
Policy PolicyOf(const FiniteMdp& mdp, const FlowProblem& problem, const FlowSolution& flow);

// What a solution does with the runs that enter one end component.
struct Traffic {
  double staying = 0;
  double leaving = 0;

  bool MostlyLeaves() const { return leaving > staying; }
};

// By the numbers of `ends.component`.
std::vector<Traffic> TrafficOf(const EndComponents& ends, const FlowProblem& problem,
                               const FlowSolution& flow);

// Of a long-run problem. In each end component all runs do as most do in the solution, so the
// policy has the solution's distribution unless that splits the runs of some component.
absl::StatusOr<Policy> LongRunPolicyOf(const FiniteMdp& mdp, const EndComponents& ends,
                                       const FlowProblem& problem, const FlowSolution& flow,
                                       const std::stop_token& stop);

}  // namespace roam::tabular
