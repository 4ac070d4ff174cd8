#pragma once

#include <memory>
#include <vector>

#include "tabular/linear/sparse.h"

namespace roam::tabular {

// Solves W W' y = b for a sparse W, by a slightly regularised Cholesky factorisation. Callers that
// need every digit refine the answer.
class NormalEquations {
 public:
  NormalEquations();
  ~NormalEquations();

  // Every call must pass elements in the same places. False if the factorisation broke down.
  bool Factorise(int rows, int columns, const std::vector<Element>& w);

  Vector Solve(const Vector& b) const;

 private:
  struct Factors;
  std::unique_ptr<Factors> factors_;
};

}  // namespace roam::tabular
