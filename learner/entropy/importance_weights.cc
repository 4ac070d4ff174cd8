#include "learner/entropy/importance_weights.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/floats.h"

namespace roam {
namespace {

// Below this, a sum of weights may have lost terms to underflow.
constexpr double kSmallestExactMass = 1e-280;

}  // namespace

ImportanceWeights::ImportanceWeights(std::span<const double> log_ratios, int horizon,
                                     int64_t starts)
    : horizon_(horizon), logs_(log_ratios.size() + starts), values_(logs_.size()) {
  for (int64_t trajectory = 0; trajectory < std::ssize(log_ratios) / horizon; ++trajectory) {
    const std::span<const double> ratios = Rows(log_ratios, horizon, trajectory);
    std::partial_sum(ratios.begin(), ratios.end(), Rows(logs_, horizon, trajectory).begin());
  }
  const double largest = std::ranges::max(logs_);
  double total = 0;
  for (size_t j = 0; j < logs_.size(); ++j) {
    logs_[j] -= largest;
    values_[j] = std::exp(logs_[j]);
    total += values_[j];
  }
  const double log_total = std::log(total);
  for (size_t j = 0; j < logs_.size(); ++j) {
    values_[j] /= total;
    logs_[j] -= log_total;
  }
}

double ImportanceWeights::LogMass(double mass, std::span<const int32_t> ids) const {
  if (mass > kSmallestExactMass) return std::log(mass);
  const double largest = logs_[std::ranges::max(ids, {}, [&](int32_t j) { return logs_[j]; })];
  double scaled = 0;
  for (const int32_t j : ids) scaled += std::exp(logs_[j] - largest);
  return largest + std::log(scaled);
}

void ImportanceWeights::ChainToRatios(std::span<const double> by_weight,
                                      std::span<double> by_ratio) const {
  const double mean = std::inner_product(values_.begin(), values_.end(), by_weight.begin(), 0.0);
  // A log-ratio is in the log-weight of every later particle of its trajectory.
  for (int64_t start = 0; start < std::ssize(by_ratio); start += horizon_) {
    double later = 0;
    for (int64_t j = start + horizon_ - 1; j >= start; --j) {
      later += values_[j] * (by_weight[j] - mean);
      by_ratio[j] = later;
    }
  }
}

}  // namespace roam
