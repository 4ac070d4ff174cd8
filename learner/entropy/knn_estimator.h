#pragma once

#include <vector>

#include "learner/entropy/estimator.h"
#include "learner/knn/search.h"

namespace roam {

// ln of the volume of the ball of radius 1.
double LogUnitBall(int dim);

// ln k - digamma(k), which removes the estimator's asymptotic bias.
double BiasCorrection(int k);

// Thesis equations 8.1 to 8.3.
class KnnEstimator final : public GroupEstimator {
 public:
  // `neighbours` are those of `particles`. ResolveHeaps() says what `min_radius` does.
  KnnEstimator(Points particles, Neighbours neighbours, double min_radius);

  int64_t coincident() const override { return coincident_; }
  double Entropy() const override;
  void Surprises(std::span<float> surprises) const override;
  WeightedEstimate Estimate(std::span<const double> log_ratios, int horizon) const override;
  void Differentiate(std::span<const double> log_ratios, int horizon,
                     std::span<double> gradient) const override;

 private:
  int64_t count() const { return std::ssize(log_volumes_); }

  int k_ = 0;
  std::vector<int32_t> ids_;
  std::vector<double> log_volumes_;
  int64_t coincident_ = 0;
};

}  // namespace roam
