#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/mdp/finite_mdp.h"
#include "tabular/chain/structure.h"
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

// What becomes of the runs that enter an end component. A stationary policy cannot keep some of
// them in all its states and let others go, but a mixture of policies can.
enum class Fate : uint8_t { kEither, kStay, kLeave };

// The distributions that mixtures of policies can induce from the start (thesis 6.3), as A x = b
// with x >= 0. Pairs that can carry no mass have no variable and A has full rank, so the set has an
// interior.
struct FlowProblem {
  // The variables of one state, which are consecutive, and their part of A.
  struct Block {
    int state = 0;
    int first = 0;
    std::vector<int> actions = {};
    std::vector<int> rows = {};
    std::vector<Vector> columns = {};  // For each action, its entries in those rows.
    // Only in a transit block, whose variables are no part of the distribution. They count how
    // often an action leads out of the state's end component, which it does with these
    // probabilities.
    Vector exits = {};

    bool transit() const { return !exits.empty(); }
    int size() const { return static_cast<int>(actions.size()); }
  };

  // With a discount.
  FlowProblem(const FiniteMdp& mdp, double gamma);
  // In the long run, with a fate for each number of `ends.component`; kLeave needs a way out. This
  // is the multichain program (Puterman 1994, 9.3), with each end component as one node of transit,
  // so that no variable is unbounded. If all runs end in one component, there is no transit block.
  FlowProblem(const FiniteMdp& mdp, const EndComponents& ends, const std::vector<Fate>& fates);

  Vector Times(const Vector& x) const;
  Vector TransposeTimes(const Vector& y) const;

  std::vector<Block> blocks;
  Vector b;
  int variables = 0;

 private:
  // Adds a block for each state that has any of `pairs`, and returns those blocks.
  std::span<Block> AddBlocks(const FiniteMdp& mdp, const std::vector<bool>& pairs);
  int AddRow(double value);
};

}  // namespace roam::tabular
