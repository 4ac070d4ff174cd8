#pragma once

#include <vector>

#include "core/base/mdp/finite_mdp.h"

// What follows from which transitions are possible, whatever their probabilities.

namespace roam::tabular {

// For each state, the states that one step may lead to, in order.
using Graph = std::vector<std::vector<int>>;

// Under any action, or any pair that `allowed` [pairs] marks.
Graph GraphOf(const FiniteMdp& mdp, const std::vector<bool>& allowed = {});

// Those that an episode may begin in.
std::vector<int> StartStates(const FiniteMdp& mdp);

// The fewest steps from the start to each state; -1 if there is no way.
std::vector<int> StepsFromStart(const FiniteMdp& mdp, const std::vector<bool>& allowed = {});

// The sets of states that a chain never leaves and within which it reaches all.
std::vector<std::vector<int>> ClosedClasses(const FiniteMdp& chain);

// The greatest common divisor of the lengths of the cycles in the closed class of `state`.
int Period(const FiniteMdp& chain, int state);

// The maximal sets of pairs that some policy can repeat for ever. Only they carry stationary mass.
struct EndComponents {
  std::vector<bool> allowed;   // By pair.
  std::vector<int> component;  // By state. One without an allowed action is alone in its own.
};
EndComponents FindEndComponents(const FiniteMdp& mdp);

}  // namespace roam::tabular
