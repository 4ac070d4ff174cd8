#pragma once

#include "core/base/formats/safetensors.h"
#include "learner/epoch/batch.h"

namespace roam {

// What it costs to leave the run's constraints. It is a Lagrange multiplier, which rises
// while some CMP has more such steps than `max_violations`, and falls otherwise.
class ViolationPenalty {
 public:
  // For each row, in nats for an entropy and in deviations for a reward. Further steps outside cost
  // only 1, or a fall, which lasts, would drown all else that there is to learn.
  Floats Costs(const Setup& setup, const Batch& batch) const;

  // Reports the batch's violations, and adapts to them. Without constraints, it does nothing.
  void Learn(const Setup& setup, const Batch& batch, UpdateReport& report);

  void Save(TensorFile& file) const;
  absl::Status Restore(const TensorFile& saved);

 private:
  static constexpr float kLowest = 1;

  float value_ = kLowest;
};

}  // namespace roam
