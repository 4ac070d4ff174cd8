#pragma once

#include <vector>

#include "learner/entropy/estimator.h"
#include "learner/knn/search.h"

namespace roam {

// The Shannon entropy of how often each state occurs. Equal particles are one state.
class CountEstimator final : public GroupEstimator {
 public:
  // The last `starts` particles are first states, which have no log-ratio.
  CountEstimator(Points particles, int64_t starts);

  int64_t coincident() const override { return 0; }
  double Entropy() const override;
  void Surprises(std::span<float> surprises) const override;
  WeightedEstimate Estimate(std::span<const double> log_ratios, int horizon) const override;
  void Differentiate(std::span<const double> log_ratios, int horizon,
                     std::span<double> gradient) const override;

 private:
  double ShareOf(const std::vector<int32_t>& state) const;

  int64_t particles_;
  int64_t starts_;
  std::vector<std::vector<int32_t>> states_;  // The particles in each.
};

}  // namespace roam
