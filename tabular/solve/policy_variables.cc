#include "tabular/solve/policy_variables.h"

#include <algorithm>
#include <utility>

namespace roam::tabular {

PolicyVariables::PolicyVariables(const FiniteMdp& mdp, double xi, Program& program)
    : mdp_(mdp), xi_(xi), choices_(mdp.states()) {
  for (int state = 0; state < mdp.states(); ++state) {
    std::vector<Choice>& choices = choices_[state];
    for (int action = 0; action < mdp.actions(); ++action) {
      const std::span<const Successor> successors = mdp.Successors(state, action);
      const auto same = std::ranges::find_if(choices, [&](const Choice& choice) {
        return std::ranges::equal(choice.successors, successors);
      });
      if (same == choices.end()) {
        choices.push_back({.successors = successors, .actions = {action}});
      } else {
        same->actions.push_back(action);
      }
    }
    program.AddRow(1, 1);
    for (Choice& choice : choices) {
      choice.variable =
          program.AddVariable(xi * static_cast<double>(choice.actions.size()), kUnbounded);
      program.AddTerm(choice.variable, 1);
    }
  }
}

std::map<int, std::vector<PolicyVariables::Term>> PolicyVariables::Row(int state) const {
  std::map<int, std::vector<Term>> row;
  for (const Choice& choice : choices_[state]) {
    for (const auto& [next, probability] : choice.successors) {
      row[next].push_back({choice.variable, probability});
    }
  }
  return row;
}

Policy PolicyVariables::Read(const Vector& solution) const {
  // Left in, a solver's noise would hide that a chain is reducible.
  constexpr double kNoise = 1e-8;
  Vector above_floor(mdp_.pairs());
  for (int state = 0; state < mdp_.states(); ++state) {
    for (const Choice& choice : choices_[state]) {
      const double share = solution[choice.variable] / static_cast<double>(choice.actions.size());
      for (const int action : choice.actions) {
        above_floor[mdp_.Pair(state, action)] = share - xi_ < kNoise ? 0 : share - xi_;
      }
    }
  }
  return Policy::Proportional(mdp_.actions(), std::move(above_floor)).WithFloor(xi_);
}

}  // namespace roam::tabular
