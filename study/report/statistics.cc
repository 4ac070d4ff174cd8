#include "study/report/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <boost/math/distributions/students_t.hpp>

#include "absl/strings/str_format.h"
#include "core/base/random.h"

namespace roam {
namespace {

constexpr double kConfidence = 0.95;

double CriticalValue(int freedom) {
  return quantile(boost::math::students_t(freedom), (1 + kConfidence) / 2);
}

// A quarter is cut from each end, rounded down as by SciPy's trim_mean.
double MiddleMean(std::vector<double> values) {
  std::ranges::sort(values);
  const auto cut = std::ssize(values) / 4;
  return std::accumulate(values.begin() + cut, values.end() - cut, 0.0) /
         static_cast<double>(std::ssize(values) - 2 * cut);
}

}  // namespace

InterquartileMean InterquartileMean::Of(std::vector<std::vector<double>> strata) {
  constexpr int kResamples = 2000;
  std::vector<double> all;
  for (std::vector<double>& stratum : strata) {
    std::erase_if(stratum, [](double value) { return !std::isfinite(value); });
    all.insert(all.end(), stratum.begin(), stratum.end());
  }
  if (all.empty()) return {};
  const double value = MiddleMean(all);
  if (std::ranges::all_of(strata, [](const auto& stratum) { return stratum.size() < 2; }))
    return {.value = value};
  Rng rng(0);
  std::vector<double> means(kResamples);
  for (double& mean : means) {
    all.clear();
    for (const std::vector<double>& stratum : strata) {
      for (size_t i = 0; i < stratum.size(); ++i)
        all.push_back(stratum[rng.Below(std::ssize(stratum))]);
    }
    mean = MiddleMean(all);
  }
  std::ranges::sort(means);
  const auto beyond = static_cast<size_t>(std::lround(kResamples * (1 - kConfidence) / 2));
  return {.value = value, .low = means[beyond], .high = means[kResamples - 1 - beyond]};
}

std::string InterquartileMean::Format(int decimals) const {
  if (std::isnan(value)) return "-";
  if (std::isnan(low)) return absl::StrFormat("%.*f", decimals, value);
  return absl::StrFormat("%.*f [%.*f, %.*f]", decimals, value, decimals, low, decimals, high);
}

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
