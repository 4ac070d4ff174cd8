#pragma once

#include <span>
#include <vector>

namespace roam {

// ceil(alpha * groups), as with exact arithmetic: 0.07 * 100 gives 7.
int TailSize(double alpha, int groups);

// Indices from the lowest value to the highest; ties go to the lower index, and NaN comes last.
std::vector<int> RankAscending(std::span<const double> values);

// The lowest alpha of the groups' entropies (thesis 9.4).
struct Tail {
  std::vector<int> groups;  // From the lowest up.
  double var = 0;           // The highest of them.
  double cvar = 0;          // Their mean.
};

Tail LowerTail(std::span<const double> entropies, double alpha);

double Mean(std::span<const double> values);

}  // namespace roam
