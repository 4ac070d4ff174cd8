#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "learner/knn/search.h"

namespace roam {

// ln of the volume of the ball of radius 1.
double LogUnitBall(int dim);

// ln k - digamma(k), which removes the estimator's asymptotic bias.
double BiasCorrection(int k);

struct WeightedEstimate {
  double entropy = 0;  // Of the states that the target policy would visit.
  double kl = 0;       // From the sampled state distribution to that one.
};

// The k-NN entropy of one group of particles, in nats: thesis equations 8.1 to 8.3.
//
// The weighted forms take `log_ratios`, ln pi'(a_t | s_t) - ln pi(a_t | s_t) for the action that
// led to each particle, in trajectories of `horizon` steps. Finite ratios give finite results.
//
// Threads: immutable.
class GroupEstimator {
 public:
  GroupEstimator() = default;
  // Radii below `min_radius`, as among coincident particles, are raised to it.
  GroupEstimator(Neighbours neighbours, int dim, double min_radius);

  // Particles whose radius was raised.
  int64_t coincident() const { return coincident_; }

  double Entropy() const;

  WeightedEstimate Estimate(std::span<const double> log_ratios, int horizon) const;

  // Writes the derivative of Estimate().entropy by each log-ratio.
  void Differentiate(std::span<const double> log_ratios, int horizon,
                     std::span<double> gradient) const;

 private:
  int64_t count() const { return std::ssize(log_volumes_); }

  int k_ = 0;
  std::vector<int32_t> ids_;
  std::vector<double> log_volumes_;
  int64_t coincident_ = 0;
};

}  // namespace roam
