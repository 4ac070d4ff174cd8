#include "study/report/statistics.h"

#include <cmath>

#include <boost/math/distributions/students_t.hpp>

#include "absl/strings/str_format.h"

namespace roam {
namespace {

constexpr double kConfidence = 0.95;

double CriticalValue(int freedom) {
  return quantile(boost::math::students_t(freedom), (1 + kConfidence) / 2);
}

}  // namespace

Estimate EstimateMean(std::span<const double> values) {
  Estimate estimate;
  double sum = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    sum += value;
    ++estimate.count;
  }
  if (estimate.count > 0) estimate.mean = sum / estimate.count;
  if (estimate.count < 2) return estimate;
  double squares = 0;
  for (const double value : values) {
    if (std::isfinite(value)) squares += (value - estimate.mean) * (value - estimate.mean);
  }
  estimate.deviation = std::sqrt(squares / (estimate.count - 1));
  estimate.margin =
      CriticalValue(estimate.count - 1) * estimate.deviation / std::sqrt(estimate.count);
  return estimate;
}

std::string FormatEstimate(const Estimate& estimate, int decimals) {
  if (estimate.count == 0) return "-";
  if (std::isnan(estimate.margin)) return absl::StrFormat("%.*f", decimals, estimate.mean);
  return absl::StrFormat("%.*f ± %.*f", decimals, estimate.mean, decimals, estimate.margin);
}

}  // namespace roam
