#include "tabular/chain/mixing.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <Eigen/Eigenvalues>

#include "core/base/status.h"
#include "tabular/chain/distribution.h"
#include "tabular/chain/structure.h"

namespace roam::tabular {
namespace {

using Matrix = Eigen::MatrixXd;

constexpr int kMaxDoublings = 32;

// The powers of `deviation` are P^t less the stationary rows. Their largest entry never grows with
// t, so the time can be found by doubling and then halving.
std::optional<int64_t> MixingTime(const Matrix& deviation, double threshold) {
  const auto mixed = [&](const Matrix& power) { return power.cwiseAbs().maxCoeff() <= threshold; };
  std::vector<Matrix> powers = {deviation};
  while (!mixed(powers.back())) {
    if (powers.size() > kMaxDoublings) return std::nullopt;
    Matrix squared = powers.back() * powers.back();
    powers.push_back(std::move(squared));
  }
  powers.pop_back();
  if (powers.empty()) return 1;
  Matrix unmixed = powers.back();
  int64_t steps = int64_t{1} << (powers.size() - 1);
  for (powers.pop_back(); !powers.empty(); powers.pop_back()) {
    Matrix further = unmixed * powers.back();
    if (mixed(further)) continue;
    unmixed = std::move(further);
    steps += int64_t{1} << (powers.size() - 1);
  }
  return steps + 1;
}

}  // namespace

absl::StatusOr<Mixing> MeasureMixing(const FiniteMdp& chain, double threshold) {
  const std::vector<std::vector<int>> classes = ClosedClasses(chain);
  if (classes.size() > 1 || Period(chain, classes[0][0]) > 1) return Mixing();
  ROAM_ASSIGN_OR_RETURN(const Vector stationary, StateDistribution(chain, Policy::Uniform(chain)));

  // Taking away the stationary rows turns one eigenvalue 1 into 0, and keeps the others.
  Matrix deviation(chain.states(), chain.states());
  for (int state = 0; state < chain.states(); ++state) {
    for (int next = 0; next < chain.states(); ++next) deviation(state, next) = -stationary[next];
    for (const auto& [next, share] : chain.Successors(state)) deviation(state, next) += share;
  }
  const Eigen::EigenSolver<Matrix> solver(deviation, /*computeEigenvectors=*/false);
  if (solver.info() != Eigen::Success) {
    return absl::InternalError("the chain's eigenvalues did not converge; try --mixing never");
  }
  double second = 0;
  for (const auto& value : solver.eigenvalues()) second = std::max(second, std::abs(value));
  const bool at_once = 1 - std::ranges::min(stationary) <= threshold;
  return Mixing{.spectral_gap = std::max(0.0, 1 - second),
                .time = at_once ? 0 : MixingTime(deviation, threshold)};
}

}  // namespace roam::tabular
