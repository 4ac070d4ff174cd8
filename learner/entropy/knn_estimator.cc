#include "learner/entropy/knn_estimator.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "learner/entropy/heaps.h"
#include "learner/entropy/importance_weights.h"

namespace roam {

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

KnnEstimator::KnnEstimator(Points particles, Neighbours neighbours, double min_radius)
    : k_(neighbours.k), ids_(std::move(neighbours.ids)) {
  std::vector<double>& radii = neighbours.radii;
  const HeapRows heaps = ResolveHeaps(particles, radii, k_, min_radius);
  coincident_ = std::ssize(heaps.particles);
  for (int64_t i = 0; i < coincident_; ++i) {
    radii[heaps.particles[i]] = heaps.radii[i];
    std::ranges::copy(Rows(heaps.ids, k_, i), Rows(ids_, k_, heaps.particles[i]).begin());
  }
  log_volumes_ = std::move(radii);
  const double log_unit_ball = LogUnitBall(particles.dim);
  for (double& value : log_volumes_) value = particles.dim * std::log(value) + log_unit_ball;
}

double KnnEstimator::Entropy() const {
  const auto n = static_cast<double>(count());
  return std::accumulate(log_volumes_.begin(), log_volumes_.end(), 0.0) / n + std::log(n / k_) +
         BiasCorrection(k_);
}

void KnnEstimator::Surprises(std::span<float> surprises) const {
  const double offset = std::log(static_cast<double>(count()) / k_);
  for (int64_t i = 0; i < count(); ++i) surprises[i] = static_cast<float>(log_volumes_[i] + offset);
}

WeightedEstimate KnnEstimator::Estimate(std::span<const double> log_ratios, int horizon) const {
  const ImportanceWeights weights(log_ratios, horizon);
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
void KnnEstimator::Differentiate(std::span<const double> log_ratios, int horizon,
                                 std::span<double> gradient) const {
  const ImportanceWeights weights(log_ratios, horizon);
  std::vector<double> by_weight(count());
  for (int64_t i = 0; i < count(); ++i) {
    const std::span<const int32_t> ids = Rows(ids_, k_, i);
    const double by_mass = -(1 + weights.Mass(ids).second - log_volumes_[i]) / k_;
    for (const int32_t j : ids) by_weight[j] += by_mass;
  }
  weights.ChainToRatios(by_weight, gradient);
}

}  // namespace roam
