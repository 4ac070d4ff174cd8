#pragma once

#include "core/base/formats/safetensors.h"
#include "learner/epoch/batch.h"

namespace roam {

// How much each CMP's steps count in a replay. On-policy, a group counts 1/α if it is in the lower
// tail and else not at all. This is the running mean of that, with a floor so that no CMP is
// forgotten.
class TailWeights {
 public:
  // `setup` must outlive it.
  explicit TailWeights(const Setup& setup);

  void Learn(const Batch& batch);
  double operator[](int cmp) const;

  void Save(TensorFile& file) const;
  absl::Status Restore(const TensorFile& saved);

 private:
  const Setup& setup_;
  Floats means_;  // Empty if the tail is the whole batch.
};

}  // namespace roam
