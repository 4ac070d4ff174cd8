#pragma once

#include "tabular/linear/normal_equations.h"
#include "tabular/solve/flow_problem.h"

namespace roam::tabular {

// Solves H dx - A' dy = h, A dx = r. In each state's block, H is a diagonal plus the same
// curvature in every entry, so that dx can be eliminated and the rest is as sparse as the MDP.
class NewtonSystem {
 public:
  struct Step {
    Vector dx;
    Vector dy;
  };

  // `problem` must outlive this.
  explicit NewtonSystem(const FlowProblem& problem) : problem_(problem) {}

  // `slack` [variables] is the inverse of that diagonal; `curvature` is by block.
  bool Factorise(Vector slack, const Vector& curvature);

  Step Solve(const Vector& h, const Vector& r) const;

 private:
  Vector InverseTimes(const Vector& v) const;

  const FlowProblem& problem_;
  NormalEquations equations_;
  Vector slack_;
  Vector shares_;       // Of each variable in its block's slack.
  Vector block_slack_;  // What is left for moving a block's mass as a whole.
};

}  // namespace roam::tabular
