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
};

// `own_parameters` is a Gaussian's log_std, and empty for a categorical head. It is copied.
std::unique_ptr<ActionHead> MakeActionHead(Distribution distribution,
                                           std::span<const float> own_parameters);

}  // namespace roam
