#pragma once

#include <functional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "learner/optimise/runner.h"

namespace roam {

using Vector = std::vector<double>;
using LinearMap = std::function<absl::StatusOr<Vector>(const Vector&)>;

double Dot(const Vector& a, const Vector& b);

// Multiplies by F + damping I, where F is the Hessian of the mean KL from `policy` over `rows`. It
// is exact: one tangent and one backward pass. The arguments must outlive the result.
absl::StatusOr<LinearMap> DampedFisher(const PolicyWeights& policy, Runner& runner, RowSpan rows,
                                       double damping);

// Approaches the solution of A x = b from 0, for a positive definite A.
absl::StatusOr<Vector> ConjugateGradient(const LinearMap& a, const Vector& b, int iterations);

}  // namespace roam
