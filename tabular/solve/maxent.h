#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "tabular/chain/policy.h"

namespace roam::tabular {

struct MaxEntOptions {
  double xi = 0;
  std::optional<double> gamma = {};  // Without one, for the long run from the start.
  int iterations = 500;
  double tolerance = 1e-4;  // On the Frank-Wolfe gap.
  std::stop_token stop = {};
};

// One policy of a mixture, which draws a member once and then keeps to it.
struct Member {
  double weight = 0;
  Policy policy;
  Vector distribution;
};

struct MaxEntOptimum {
  double entropy = 0;  // Of the mixture.
  double gap = 0;      // The most that the last plan promised to add.
  int iterations = 0;
  std::vector<Member> mixture;
  // A single policy with the mixture's state-action distribution. If the members end in different
  // parts of the MDP there may be none, and then it is the best of that attempt and the members.
  Policy policy;
  double policy_entropy = 0;
};

// The gradient of the entropy, -(ln d + 1), with `smoothing` added to d.
Vector EntropyGradient(const Vector& distribution, double smoothing);

// Frank-Wolfe on a known model (thesis algorithm 5), from the uniform policy and with policy
// iteration as the planner. In place of a fixed step, all weights are refitted for each new member.
absl::StatusOr<MaxEntOptimum> SolveMaxEnt(const FiniteMdp& mdp, const MaxEntOptions& options);

}  // namespace roam::tabular
