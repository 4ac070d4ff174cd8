#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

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

// The mean of the middle half of all values, with a 95% interval from a bootstrap that resamples
// each stratum by itself (Agarwal et al., 2021). A stratum is the seeds of one task.
struct InterquartileMean {
  // Passes over values that are not finite.
  static InterquartileMean Of(std::vector<std::vector<double>> strata);

  // "0.483 [0.471, 0.490]", without the interval if no stratum has two values.
  std::string Format(int decimals) const;

  double value = kMissing;
  double low = kMissing;
  double high = kMissing;
};

// "0.483 ± 0.005", "0.483" without a margin, "-" without a mean.
std::string FormatEstimate(const Estimate& estimate, int decimals);

}  // namespace roam
