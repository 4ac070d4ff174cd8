#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "tabular/linear/sparse.h"

namespace roam::tabular {

// Solves the square system A x = b by sparse LU. Internal error if A is singular.
absl::StatusOr<Vector> SolveLinear(const std::vector<Element>& a, const Vector& b);

}  // namespace roam::tabular
