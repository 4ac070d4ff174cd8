#pragma once

#include <cstdint>
#include <span>

namespace roam {

struct WeightedEstimate {
  double entropy = 0;  // Of the states that the target policy would visit.
  double kl = 0;       // From the sampled state distribution to that one.
};

// The entropy of one group of particles, in nats.
//
// The weighted forms take `log_ratios`, ln pi'(a_t | s_t) - ln pi(a_t | s_t) for the action that
// led to each particle, in trajectories of `horizon` steps. Finite ratios give finite results.
//
// Threads: immutable.
class GroupEstimator {
 public:
  virtual ~GroupEstimator() = default;

  // Particles that lie in a heap of more than k.
  virtual int64_t coincident() const = 0;

  virtual double Entropy() const = 0;

  // Writes -ln of the density, or share, at each particle that a step led to.
  virtual void Surprises(std::span<float> surprises) const = 0;

  virtual WeightedEstimate Estimate(std::span<const double> log_ratios, int horizon) const = 0;

  // Writes the derivative of Estimate().entropy by each log-ratio.
  virtual void Differentiate(std::span<const double> log_ratios, int horizon,
                             std::span<double> gradient) const = 0;
};

}  // namespace roam
