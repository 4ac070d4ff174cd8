#pragma once

#include <optional>
#include <vector>

#include "core/base/mdp/finite_mdp.h"
#include "tabular/linear/sparse.h"

namespace roam::tabular {

// A concave function of a state-action distribution x whose state distribution is d:
// entropy_weight H(d) + rewards . d + tie_weight H(x).
struct FlowObjective {
  double entropy_weight = 1;
  Vector rewards = {};  // By state; empty for none.
  // A tiny weight picks, among the optima, the one of greatest state-action entropy.
  double tie_weight = 0;
};

// The distributions that policies can induce (thesis 6.3), as A x = b with x >= 0. Pairs that can
// carry no mass have no variable and A has full rank, so the set has an interior.
struct FlowProblem {
  // The variables of one state, which are consecutive, and their part of A.
  struct Block {
    int state = 0;
    int first = 0;
    std::vector<int> actions = {};
    std::vector<int> rows = {};
    std::vector<Vector> columns = {};  // For each action, its entries in those rows.

    int size() const { return static_cast<int>(actions.size()); }
  };

  // Discounted from the MDP's start, or stationary without `gamma`.
  FlowProblem(const FiniteMdp& mdp, std::optional<double> gamma);

  Vector Times(const Vector& x) const;
  Vector TransposeTimes(const Vector& y) const;

  std::vector<Block> blocks;
  Vector b;
  int variables = 0;
};

}  // namespace roam::tabular
