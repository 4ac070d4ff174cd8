#pragma once

#include <string>
#include <vector>

#include "core/base/mdp/mdp_files.h"
#include "tabular/chain/policy.h"
#include "tests/support/matchers.h"

namespace roam::tabular {

// The tolerance of every reference objective.
inline constexpr double kExact = 1e-6;

FiniteMdp Named(const std::string& name);
FiniteMdp Chain(const std::vector<Vector>& rows);

int Below(int limit, Rng& rng);

// An uneven distribution.
Vector RandomShares(int size, Rng& rng);

// Each action has 1 to `branches` successors. With few, it often has traps and unreachable states.
FiniteMdp RandomMdp(int states, int actions, int branches, Rng& rng);

Policy RandomPolicy(const FiniteMdp& mdp, Rng& rng);

}  // namespace roam::tabular
