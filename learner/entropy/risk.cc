#include "learner/entropy/risk.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace roam {

int TailSize(double alpha, int groups) {
  return std::clamp(static_cast<int>(std::ceil(alpha * groups * (1 - 1e-12))), 1, groups);
}

std::vector<int> RankAscending(std::span<const double> values) {
  std::vector<int> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](int i) { return std::isnan(values[i]) ? HUGE_VAL : values[i]; });
  return order;
}

Tail LowerTail(std::span<const double> entropies, double alpha) {
  Tail tail{.groups = RankAscending(entropies)};
  tail.groups.resize(TailSize(alpha, static_cast<int>(entropies.size())));
  tail.var = entropies[tail.groups.back()];
  for (const int group : tail.groups) tail.cvar += entropies[group];
  tail.cvar /= static_cast<double>(tail.groups.size());
  return tail;
}

double Mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace roam
