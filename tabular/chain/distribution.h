#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "tabular/chain/policy.h"

namespace roam::tabular {

// The share of time that `policy` spends in each state, from the MDP's start: discounted by
// `gamma`, or without one in the long run. For an irreducible chain, periodic or not, that is the
// stationary distribution.
absl::StatusOr<Vector> StateDistribution(const FiniteMdp& mdp, const Policy& policy,
                                         std::optional<double> gamma = std::nullopt);

// The first of the states whose share is the least, within rounding.
int LeastVisited(const Vector& distribution);

}  // namespace roam::tabular
