#pragma once

#include <stop_token>

#include "absl/status/statusor.h"
#include "tabular/chain/policy.h"

// The programs of thesis 7.3, which bring a policy's chain close to a doubly stochastic matrix U.
// Their objectives are unique, but their policies seldom are. Actions with the same effect get the
// same probability.

namespace roam::tabular {

// U has a variable for every two states in Frobenius, and in Infinity if zeta is below 1.
inline constexpr int kMaxDenseTargetStates = 1000;

struct SurrogateOptions {
  double xi = 0;            // The least probability of an action, up to 1 / actions.
  double zeta = 1;          // The greatest entry of U, from 1 / states.
  double tolerance = 1e-9;  // Of Frobenius's solver.
  std::stop_token stop = {};
};

struct SurrogateOptimum {
  double objective = 0;
  Policy policy;
};

// (7.3): the greatest absolute row sum of U - P.
absl::StatusOr<SurrogateOptimum> SolveInfinity(const FiniteMdp& mdp,
                                               const SurrogateOptions& options);

// (7.5): the Frobenius norm of U - P, not its square.
absl::StatusOr<SurrogateOptimum> SolveFrobenius(const FiniteMdp& mdp,
                                                const SurrogateOptions& options);

// (7.6): how far the column sums of P are from one, in all. Zeta plays no part.
absl::StatusOr<SurrogateOptimum> SolveColumnSum(const FiniteMdp& mdp,
                                                const SurrogateOptions& options);

}  // namespace roam::tabular
