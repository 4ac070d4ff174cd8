#include "tabular/chain/distribution.h"

#include <algorithm>
#include <numeric>

#include "core/base/status.h"
#include "tabular/chain/structure.h"
#include "tabular/linear/lu.h"

namespace roam::tabular {
namespace {

using Classes = std::vector<std::vector<int>>;

// The discounted visits to each state, from `source`, of a chain that ends on entering a state of
// `last`. That entry counts as a visit.
absl::StatusOr<Vector> Visits(const FiniteMdp& chain, double gamma, const std::vector<bool>& last,
                              const Vector& source) {
  std::vector<Element> system;
  for (int state = 0; state < chain.states(); ++state) {
    // Summing the exits keeps the digits that 1 - P(state, state) would lose.
    double exits = 0;
    for (const auto& [next, probability] : chain.Successors(state)) {
      if (last[state] || next == state) continue;
      system.push_back({next, state, -gamma * probability});
      exits += probability;
    }
    system.push_back({state, state, last[state] ? 1 : 1 - gamma + gamma * exits});
  }
  ROAM_ASSIGN_OR_RETURN(Vector visits, SolveLinear(system, source));
  for (double& count : visits) count = std::max(0.0, count);
  return visits;
}

double SumOver(const std::vector<int>& members, const Vector& values) {
  double sum = 0;
  for (const int state : members) sum += values[state];
  return sum;
}

// Within each class, in proportion to its stationary distribution: the visits between two returns
// to one state. That state must be a common one, or the system is nearly singular.
absl::StatusOr<Vector> VisitsPerCycle(const FiniteMdp& chain, const Classes& classes,
                                      std::vector<bool> transient) {
  constexpr double kNearlyOne = 1 - 1e-9;
  ROAM_ASSIGN_OR_RETURN(const Vector rough,
                        Visits(chain, kNearlyOne, transient, Vector(chain.states(), 1)));
  Vector source(chain.states());
  for (const std::vector<int>& members : classes) {
    const int anchor = std::ranges::max(members, {}, [&](int state) { return rough[state]; });
    transient[anchor] = true;
    for (const auto& [next, probability] : chain.Successors(anchor)) source[next] = probability;
  }
  return Visits(chain, 1, transient, source);
}

absl::StatusOr<Vector> LongRunVisits(const FiniteMdp& chain) {
  const Classes classes = ClosedClasses(chain);
  std::vector<bool> closed(chain.states());
  for (const std::vector<int>& members : classes) {
    for (const int state : members) closed[state] = true;
  }
  Vector arrivals(chain.states(), 1);
  if (classes.size() > 1) {
    ROAM_ASSIGN_OR_RETURN(arrivals, Visits(chain, 1, closed, chain.initial()));
  }
  closed.flip();
  ROAM_ASSIGN_OR_RETURN(const Vector cycle, VisitsPerCycle(chain, classes, closed));
  Vector visits(chain.states());
  for (const std::vector<int>& members : classes) {
    const double scale = SumOver(members, arrivals) / SumOver(members, cycle);
    for (const int state : members) visits[state] = scale * cycle[state];
  }
  return visits;
}

}  // namespace

absl::StatusOr<Vector> StateDistribution(const FiniteMdp& mdp, const Policy& policy,
                                         std::optional<double> gamma) {
  const FiniteMdp chain = Induce(mdp, policy);
  ROAM_ASSIGN_OR_RETURN(
      Vector shares, gamma ? Visits(chain, *gamma, std::vector<bool>(mdp.states()), mdp.initial())
                           : LongRunVisits(chain));
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= sum;
  return shares;
}

int LeastVisited(const Vector& distribution) {
  const double least = std::ranges::min(distribution) * (1 + 1e-9);
  const auto found = std::ranges::find_if(distribution, [least](double d) { return d <= least; });
  return static_cast<int>(found - distribution.begin());
}

}  // namespace roam::tabular
