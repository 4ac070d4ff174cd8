#include "tabular/solve/dual.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "core/base/status.h"
#include "tabular/chain/distribution.h"
#include "tabular/solve/interior_point.h"

namespace roam::tabular {
namespace {

// The barrier leaves this much on what the optimum does not use.
constexpr double kNoiseMass = 1e-12;
constexpr double kNoiseShare = 1e-7;

// Rounds the barrier's traces to zero, unless they matter: they may be all that joins the chain.
absl::StatusOr<Policy> Cleaned(const FiniteMdp& mdp, Policy policy, std::optional<double> gamma) {
  Policy clean = policy.Without(kNoiseShare);
  ROAM_ASSIGN_OR_RETURN(const Vector before, StateDistribution(mdp, policy, gamma));
  ROAM_ASSIGN_OR_RETURN(const Vector after, StateDistribution(mdp, clean, gamma));
  double shift = 0;
  for (size_t i = 0; i < before.size(); ++i) shift += std::abs(after[i] - before[i]);
  return shift < kNoiseShare ? std::move(clean) : std::move(policy);
}

}  // namespace

absl::StatusOr<DualOptimum> SolveDual(const FiniteMdp& mdp, const DualOptions& options) {
  const FiniteMdp floored = WithFloor(mdp, options.xi);
  const FlowProblem problem(floored, options.gamma);
  ROAM_ASSIGN_OR_RETURN(const FlowSolution solution,
                        Maximise(problem, options.objective, options.stop));
  Vector distribution(mdp.states());
  Vector weights(mdp.pairs());
  for (const FlowProblem::Block& block : problem.blocks) {
    const auto x = std::span(solution.x).subspan(block.first, block.size());
    const auto advantages = std::span(solution.advantages).subspan(block.first, block.size());
    const double mass = distribution[block.state] = std::accumulate(x.begin(), x.end(), 0.0);
    const double best = std::ranges::max(advantages);
    for (int i = 0; i < block.size(); ++i) {
      // Where there is no mass to tell by, the multipliers still know the best actions.
      const double greedy = advantages[i] >= best - kNoiseShare ? 1 : 0;
      weights[mdp.Pair(block.state, block.actions[i])] = mass > kNoiseMass ? x[i] : greedy;
    }
  }
  ROAM_ASSIGN_OR_RETURN(
      const Policy policy,
      Cleaned(floored, Policy::Proportional(mdp.actions(), std::move(weights)), options.gamma));
  return DualOptimum{.objective = solution.value,
                     .gap = std::abs(solution.bound - solution.value),
                     .iterations = solution.iterations,
                     .distribution = std::move(distribution),
                     .policy = policy.WithFloor(options.xi)};
}

}  // namespace roam::tabular
