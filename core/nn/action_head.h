#pragma once

#include <memory>
#include <span>

#include "core/base/policy/architecture.h"
#include "core/base/random.h"

namespace roam {

// The distribution over actions that a network's outputs describe. Calls take one step, and compute
// in float64: log-ratios are summed over whole trajectories.
class ActionHead {
 public:
  virtual ~ActionHead() = default;

  virtual void Sample(std::span<const float> outputs, Rng& noise,
                      std::span<float> action) const = 0;

  virtual double LogProb(std::span<const float> outputs, std::span<const float> action) const = 0;

  // Differentiates coefficient * LogProb(): writes `by_outputs`, and adds to `by_own`, which has
  // one value for each of the head's own parameters.
  virtual void Differentiate(std::span<const float> outputs, std::span<const float> action,
                             double coefficient, std::span<float> by_outputs,
                             std::span<double> by_own) const = 0;

  // Adds the derivative of coefficient * the distribution's entropy to both.
  virtual void AddEntropyGradient(std::span<const float> outputs, double coefficient,
                                  std::span<float> by_outputs, std::span<double> by_own) const = 0;

  // KL(this || other), where `other` is a head of the same kind.
  virtual double Divergence(std::span<const float> outputs, const ActionHead& other,
                            std::span<const float> other_outputs) const = 0;

  // Multiplies a change of the outputs and of the head's own parameters by coefficient * the Fisher
  // matrix: the first in place, while the second's product is added to `by_own`.
  virtual void ApplyFisher(std::span<const float> outputs, double coefficient,
                           std::span<float> of_outputs, std::span<const float> of_own,
                           std::span<double> by_own) const = 0;
};

// The head's own parameters, a Gaussian's log_std, are copied.
std::unique_ptr<ActionHead> MakeActionHead(const PolicyWeights& policy);

}  // namespace roam
