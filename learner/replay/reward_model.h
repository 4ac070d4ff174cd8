#pragma once

#include "core/nn/model.h"
#include "learner/replay/sampler.h"

namespace roam {

// What a task pays for one decision and whether that ends it, as far as the task's own steps have
// shown. It labels data from before the task was known.
class RewardModel {
 public:
  static PolicyArchitecture ArchitectureFor(const PolicyArchitecture& policy, int context_width);

  RewardModel(const PolicyArchitecture& policy, int context_width, uint64_t seed, Compute compute);

  // A step of Adam for each `batch_size` of these single decisions. Returns the last one's loss.
  absl::StatusOr<double> Fit(const Transitions& own, int64_t batch_size);

  // Sets the returns, within `range`, and cuts off the value after a termination.
  absl::Status Label(Transitions& data, Interval range) const;

  Model& model() { return model_; }
  const Model& model() const { return model_; }

 private:
  Model model_;
};

}  // namespace roam
