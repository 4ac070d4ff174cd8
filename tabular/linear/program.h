#pragma once

#include <limits>
#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "tabular/linear/sparse.h"

namespace roam::tabular {

inline constexpr double kUnbounded = std::numeric_limits<double>::infinity();

// Minimise x'Qx / 2 + costs . x, with bounds on x and on A x.
struct Program {
  Vector costs;
  Vector low;
  Vector high;
  Vector row_low;
  Vector row_high;
  std::vector<Element> a;  // In order of row.
  std::vector<Element> q;  // The upper triangle; in order of row within a column.

  int variables() const { return static_cast<int>(costs.size()); }
  int rows() const { return static_cast<int>(row_low.size()); }

  int AddVariable(double lowest, double highest, double cost = 0) {
    low.push_back(lowest);
    high.push_back(highest);
    costs.push_back(cost);
    return variables() - 1;
  }

  // Starts a constraint, to which AddTerm() adds each variable at most once.
  void AddRow(double lowest, double highest) {
    row_low.push_back(lowest);
    row_high.push_back(highest);
  }
  void AddTerm(int variable, double factor) { a.push_back({rows() - 1, variable, factor}); }
};

// By HiGHS, for a program without Q. Of many optima it returns one from the interior of their set,
// unless only the simplex method succeeds.
absl::StatusOr<Vector> SolveLinearProgram(const Program& program, const std::stop_token& stop);

// By OSQP, until its residuals are within `tolerance`.
absl::StatusOr<Vector> SolveQuadraticProgram(const Program& program, double tolerance,
                                             const std::stop_token& stop);

}  // namespace roam::tabular
