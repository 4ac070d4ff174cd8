#pragma once

#include <limits>
#include <span>
#include <string>

namespace roam {

// Stands for a value that was not recorded, or that too few runs leave undefined.
inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

// What independent values say of their mean.
struct Estimate {
  int count = 0;
  double mean = kMissing;
  double deviation = kMissing;  // The sample's, with count - 1.
  double margin = kMissing;     // Half the width of the 95% Student t interval.
};

// Passes over values that are not finite.
Estimate EstimateMean(std::span<const double> values);

// "0.483 ± 0.005", "0.483" without a margin, "-" without a mean.
std::string FormatEstimate(const Estimate& estimate, int decimals);

}  // namespace roam
