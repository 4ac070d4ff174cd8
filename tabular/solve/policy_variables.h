#pragma once

#include <map>
#include <span>
#include <vector>

#include "tabular/chain/policy.h"
#include "tabular/linear/program.h"

namespace roam::tabular {

// A policy as variables of a program: one for each set of a state's actions with the same effect.
// In a model estimated from few samples, that also folds all untried actions into one dense row.
class PolicyVariables {
 public:
  struct Choice {
    int variable = 0;
    std::span<const Successor> successors;
    std::vector<int> actions;
  };
  struct Term {
    int variable = 0;
    double factor = 0;
  };

  // Adds the variables, their floor `xi`, and a row for each state. `mdp` must outlive this.
  PolicyVariables(const FiniteMdp& mdp, double xi, Program& program);

  const std::vector<Choice>& choices(int state) const { return choices_[state]; }

  // The chain's probability of each possible next state, as a sum of terms.
  std::map<int, std::vector<Term>> Row(int state) const;

  // The policy in a solution, which keeps to the floor exactly.
  Policy Read(const Vector& solution) const;

 private:
  const FiniteMdp& mdp_;
  double xi_;
  std::vector<std::vector<Choice>> choices_;
};

}  // namespace roam::tabular
