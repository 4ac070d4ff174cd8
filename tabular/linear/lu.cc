#include "tabular/linear/lu.h"

#include <Eigen/SparseLU>

#include "tabular/linear/eigen_sparse.h"

namespace roam::tabular {

absl::StatusOr<Vector> SolveLinear(const std::vector<Element>& a, const Vector& b) {
  const auto size = static_cast<int>(b.size());
  const Eigen::SparseLU<EigenSparse> factors(ToEigen(size, size, a));
  if (factors.info() == Eigen::Success) {
    const Eigen::VectorXd right = Eigen::VectorXd::Map(b.data(), size);
    const Eigen::VectorXd x = factors.solve(right);
    if (x.allFinite()) return Vector(x.begin(), x.end());
  }
  return absl::InternalError("a chain's linear system is singular in double precision");
}

}  // namespace roam::tabular
