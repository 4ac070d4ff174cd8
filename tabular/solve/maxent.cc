#include "tabular/solve/maxent.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/status.h"
#include "tabular/chain/distribution.h"
#include "tabular/solve/planners.h"

namespace roam::tabular {
namespace {

constexpr double kSmoothing = 1e-12;
// Stands in for the long run when planning. Members are then evaluated without a discount.
constexpr double kLongRunGamma = 1 - 1e-7;
// The first member keeps this weight. The others may keep to cycles that share no state, and then
// no single policy would match their mixture.
constexpr double kUniformWeight = 1e-6;
// More than the first member's least weight can cost.
constexpr double kClearGain = 1e-4;
constexpr int kMaxExchanges = 100;

Vector MixtureDistribution(const std::vector<Member>& mixture) {
  Vector distribution(mixture[0].distribution.size());
  for (const Member& member : mixture) {
    for (size_t i = 0; i < distribution.size(); ++i) {
      distribution[i] += member.weight * member.distribution[i];
    }
  }
  return distribution;
}

// The step of at most `limit` along `direction` that gains most entropy: Newton's method on the
// slope, kept within a bracket.
double BestStep(const Vector& distribution, const Vector& direction, double limit) {
  constexpr int kMaxRounds = 50;
  double low = 0;
  double high = limit;
  double step = limit;
  for (int round = 0; round < kMaxRounds; ++round) {
    double slope = 0;
    double curvature = 0;
    for (size_t i = 0; i < direction.size(); ++i) {
      if (direction[i] == 0) continue;
      const double share = std::max(0.0, distribution[i] + step * direction[i]) + kSmoothing;
      slope -= direction[i] * std::log(share);
      curvature += direction[i] * direction[i] / share;
    }
    (slope >= 0 ? low : high) = step;
    if (low == high || std::abs(slope) < 1e-9) break;
    step += slope / curvature;
    if (step <= low || step >= high) step = (low + high) / 2;
  }
  return step;
}

// Moves weight from the member that adds least entropy to the one that adds most, until they are
// within `tolerance`.
void Reweigh(std::vector<Member>& mixture, double tolerance) {
  Vector distribution = MixtureDistribution(mixture);
  const auto spare = [&](size_t i) { return mixture[i].weight - (i == 0 ? kUniformWeight : 0); };
  for (int exchange = 0; exchange < kMaxExchanges; ++exchange) {
    const Vector gradient = EntropyGradient(distribution, kSmoothing);
    Vector gains(mixture.size());
    for (size_t i = 0; i < gains.size(); ++i) gains[i] = Dot(gradient, mixture[i].distribution);
    const size_t best = std::ranges::max_element(gains) - gains.begin();
    size_t worst = best;
    for (size_t i = 0; i < gains.size(); ++i) {
      if (spare(i) > kSmoothing && gains[i] < gains[worst]) worst = i;
    }
    if (gains[best] - gains[worst] <= tolerance) break;
    Vector direction = mixture[best].distribution;
    for (size_t i = 0; i < direction.size(); ++i) direction[i] -= mixture[worst].distribution[i];
    const double step = BestStep(distribution, direction, spare(worst));
    mixture[best].weight += step;
    mixture[worst].weight -= step;
    for (size_t i = 0; i < direction.size(); ++i) distribution[i] += step * direction[i];
  }
  std::erase_if(mixture, [](const Member& member) { return member.weight <= 0; });
}

Policy EquivalentPolicy(const std::vector<Member>& mixture) {
  Vector weights(mixture[0].policy.probabilities.size());
  for (const Member& member : mixture) {
    const Vector shares = PairDistribution(member.distribution, member.policy);
    for (size_t i = 0; i < weights.size(); ++i) weights[i] += member.weight * shares[i];
  }
  return Policy::Proportional(mixture[0].policy.actions, std::move(weights));
}

}  // namespace

Vector EntropyGradient(const Vector& distribution, double smoothing) {
  Vector gradient = distribution;
  for (double& value : gradient) value = -std::log(std::max(0.0, value) + smoothing) - 1;
  return gradient;
}

absl::StatusOr<MaxEntOptimum> SolveMaxEnt(const FiniteMdp& mdp, const MaxEntOptions& options) {
  const FiniteMdp floored = WithFloor(mdp, options.xi);
  Policy planned = Policy::Uniform(mdp);
  ROAM_ASSIGN_OR_RETURN(Vector visited, StateDistribution(floored, planned, options.gamma));
  MaxEntOptimum found;
  found.mixture.push_back({.weight = 1, .policy = planned, .distribution = visited});
  for (;; ++found.iterations) {
    if (options.stop.stop_requested()) return Interrupted();
    const Vector distribution = MixtureDistribution(found.mixture);
    Vector rewards = EntropyGradient(distribution, kSmoothing);
    // Centred rewards keep the values small, and so precise.
    const double mean = Dot(rewards, distribution);
    for (double& reward : rewards) reward -= mean;
    ROAM_ASSIGN_OR_RETURN(Plan plan,
                          PolicyIteration(floored, PerPair(mdp, rewards),
                                          options.gamma.value_or(kLongRunGamma), planned));
    planned = std::move(plan.policy);
    ROAM_ASSIGN_OR_RETURN(visited, StateDistribution(floored, planned, options.gamma));
    found.entropy = Entropy(distribution);
    found.gap = std::max(0.0, Dot(rewards, visited));
    if (found.gap <= options.tolerance || found.iterations == options.iterations) break;
    const Policy added = planned.WithFloor(options.xi);
    if (std::ranges::count(found.mixture, added, &Member::policy) == 0) {
      found.mixture.push_back({.weight = 0, .policy = added, .distribution = visited});
    }
    Reweigh(found.mixture, found.gap / 10);
  }
  found.policy = EquivalentPolicy(found.mixture);
  ROAM_ASSIGN_OR_RETURN(visited, StateDistribution(mdp, found.policy, options.gamma));
  found.policy_entropy = Entropy(visited);
  for (const Member& member : found.mixture) {
    if (Entropy(member.distribution) <= found.policy_entropy + kClearGain) continue;
    found.policy = member.policy;
    found.policy_entropy = Entropy(member.distribution);
  }
  return found;
}

}  // namespace roam::tabular
