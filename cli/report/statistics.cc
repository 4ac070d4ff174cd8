#include "cli/report/statistics.h"

#include <cmath>
#include <map>
#include <numbers>

#include "absl/strings/str_format.h"

namespace roam {
namespace {

constexpr double kConfidence = 0.95;
constexpr int kBisections = 60;

// P(|T| < sqrt(freedom) tan(angle)) for Student's T, which for whole degrees of freedom is a finite
// series in cos(angle).
double CentralMass(double angle, int freedom) {
  const double cosine = std::cos(angle);
  const int odd = freedom % 2;
  double term = odd != 0 ? cosine : 1;
  double sum = 0;
  for (int power = odd; power <= freedom - 2; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  sum *= std::sin(angle);
  return odd != 0 ? (angle + sum) * 2 / std::numbers::pi : sum;
}

double CriticalValue(int freedom) {
  thread_local std::map<int, double> known;
  if (const auto found = known.find(freedom); found != known.end()) return found->second;
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int i = 0; i < kBisections; ++i) {
    const double middle = (low + high) / 2;
    (CentralMass(middle, freedom) < kConfidence ? low : high) = middle;
  }
  return known[freedom] = std::sqrt(freedom) * std::tan(low);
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
