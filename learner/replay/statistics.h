#pragma once

#include <span>
#include <vector>

#include "core/base/policy/architecture.h"
#include "learner/replay/sampler.h"

namespace roam {

// Of all episodes that a replay has ever held. A resumed run reads them again, so none is saved.
class ReplayStatistics {
 public:
  void Add(std::span<const Episode> episodes);

  // Sets the policy's normaliser and the range that it clips to, if it has them.
  void Apply(const Space& observation, PolicyWeights& policy) const;

  ShownFeatures Standardising(const std::vector<int>& features) const;

  // The largest size of what a step was paid, or 1 if that is 0.
  double PayScale() const;
  bool PayVaries() const { return paid_.low < paid_.high; }
  const Interval& paid() const { return paid_; }

 private:
  struct Column {
    void Add(double value);
    double Deviation() const;

    double count = 0;
    double mean = 0;
    double squares = 0;  // Of the distances from the mean.
    Interval range = {.low = HUGE_VAL, .high = -HUGE_VAL};
  };

  std::vector<Column> inputs_;
  std::vector<Column> features_;
  Interval paid_ = {.low = HUGE_VAL, .high = -HUGE_VAL};
};

}  // namespace roam
