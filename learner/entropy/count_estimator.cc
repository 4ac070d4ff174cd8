#include "learner/entropy/count_estimator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learner/entropy/importance_weights.h"

namespace roam {

CountEstimator::CountEstimator(Points particles, int64_t starts)
    : particles_(particles.count()), starts_(starts) {
  std::vector<int32_t> order(particles_);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int32_t a, int32_t b) {
    return std::ranges::lexicographical_compare(particles[a], particles[b]);
  });
  for (const int32_t id : order) {
    if (states_.empty() || !std::ranges::equal(particles[states_.back()[0]], particles[id])) {
      states_.emplace_back();
    }
    states_.back().push_back(id);
  }
}

double CountEstimator::ShareOf(const std::vector<int32_t>& state) const {
  return static_cast<double>(state.size()) / static_cast<double>(particles_);
}

double CountEstimator::Entropy() const {
  double entropy = 0;
  for (const std::vector<int32_t>& state : states_)
    entropy -= ShareOf(state) * std::log(ShareOf(state));
  return entropy;
}

void CountEstimator::Surprises(std::span<float> surprises) const {
  for (const std::vector<int32_t>& state : states_) {
    const auto surprise = static_cast<float>(-std::log(ShareOf(state)));
    for (const int32_t id : state) {
      if (id < particles_ - starts_) surprises[id] = surprise;
    }
  }
}

WeightedEstimate CountEstimator::Estimate(std::span<const double> log_ratios, int horizon) const {
  const ImportanceWeights weights(log_ratios, horizon, starts_);
  WeightedEstimate estimate;
  for (const std::vector<int32_t>& state : states_) {
    const auto [mass, log_mass] = weights.Mass(state);
    estimate.entropy -= mass * log_mass;
    estimate.kl += ShareOf(state) * (std::log(ShareOf(state)) - log_mass);
  }
  estimate.kl = std::max(estimate.kl, 0.0);
  return estimate;
}

void CountEstimator::Differentiate(std::span<const double> log_ratios, int horizon,
                                   std::span<double> gradient) const {
  const ImportanceWeights weights(log_ratios, horizon, starts_);
  std::vector<double> by_weight(particles_);
  for (const std::vector<int32_t>& state : states_) {
    const double by_mass = -(1 + weights.Mass(state).second);
    for (const int32_t j : state) by_weight[j] = by_mass;
  }
  weights.ChainToRatios(by_weight, gradient);
}

}  // namespace roam
