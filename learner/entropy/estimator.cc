#include "learner/entropy/estimator.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace roam {
namespace {

// Below this, a sum of weights may have lost terms to underflow.
constexpr double kSmallestExactMass = 1e-280;

// The normalised importance weight w_j of every particle.
class Weights {
 public:
  Weights(std::span<const double> log_ratios, int horizon)
      : logs_(log_ratios.size()), values_(log_ratios.size()) {
    for (int64_t trajectory = 0; trajectory < std::ssize(logs_) / horizon; ++trajectory) {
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

  std::span<const double> values() const { return values_; }

  // W_i, the weight in a neighbourhood, and its logarithm.
  std::pair<double, double> Mass(std::span<const int32_t> ids) const {
    double mass = 0;
    for (const int32_t j : ids) mass += values_[j];
    if (mass > kSmallestExactMass) return {mass, std::log(mass)};

    const double largest = logs_[std::ranges::max(ids, {}, [&](int32_t j) { return logs_[j]; })];
    double scaled = 0;
    for (const int32_t j : ids) scaled += std::exp(logs_[j] - largest);
    return {mass, largest + std::log(scaled)};
  }

 private:
  std::vector<double> logs_;
  std::vector<double> values_;
};

}  // namespace

// V_d = V_(d-2) * 2 pi / d. std::lgamma would do, but it writes to a global.
double LogUnitBall(int dim) {
  double log_volume = dim % 2 == 0 ? 0 : std::numbers::ln2;
  for (int d = dim; d > 1; d -= 2) log_volume += std::log(2 * std::numbers::pi / d);
  return log_volume;
}

double BiasCorrection(int k) {
  double digamma = -std::numbers::egamma;
  for (int i = 1; i < k; ++i) digamma += 1.0 / i;
  return std::log(k) - digamma;
}

GroupEstimator::GroupEstimator(Neighbours neighbours, int dim, double min_radius)
    : k_(neighbours.k), ids_(std::move(neighbours.ids)), log_volumes_(std::move(neighbours.radii)) {
  const double log_unit_ball = LogUnitBall(dim);
  for (double& value : log_volumes_) {
    const double radius = value;
    if (radius < min_radius) ++coincident_;
    value = dim * std::log(std::max(radius, min_radius)) + log_unit_ball;
  }
}

double GroupEstimator::Entropy() const {
  const auto n = static_cast<double>(count());
  return std::accumulate(log_volumes_.begin(), log_volumes_.end(), 0.0) / n + std::log(n / k_) +
         BiasCorrection(k_);
}

WeightedEstimate GroupEstimator::Estimate(std::span<const double> log_ratios, int horizon) const {
  const Weights weights(log_ratios, horizon);
  double weighted_log_densities = 0;
  double log_masses = 0;
  for (int64_t i = 0; i < count(); ++i) {
    const auto [mass, log_mass] = weights.Mass(Rows(ids_, k_, i));
    weighted_log_densities += mass * (log_mass - log_volumes_[i]);
    log_masses += log_mass;
  }
  const auto n = static_cast<double>(count());
  // In this argument order, std::max passes a NaN on.
  return {.entropy = BiasCorrection(k_) - weighted_log_densities / k_,
          .kl = std::max(std::log(k_ / n) - log_masses / n, 0.0)};
}

// Theorem 8.4.1, which prints V_i where the 1 belongs.
void GroupEstimator::Differentiate(std::span<const double> log_ratios, int horizon,
                                   std::span<double> gradient) const {
  const Weights weights(log_ratios, horizon);
  std::vector<double> by_weight(count());
  for (int64_t i = 0; i < count(); ++i) {
    const std::span<const int32_t> ids = Rows(ids_, k_, i);
    const double by_mass = -(1 + weights.Mass(ids).second - log_volumes_[i]) / k_;
    for (const int32_t j : ids) by_weight[j] += by_mass;
  }
  const std::span<const double> w = weights.values();
  const double mean = std::inner_product(w.begin(), w.end(), by_weight.begin(), 0.0);
  // A log-ratio is in the log-weight of every later particle of its trajectory.
  for (int64_t start = 0; start < count(); start += horizon) {
    double later = 0;
    for (int64_t j = start + horizon - 1; j >= start; --j) {
      later += w[j] * (by_weight[j] - mean);
      gradient[j] = later;
    }
  }
}

}  // namespace roam
