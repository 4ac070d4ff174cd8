#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/base/policy/architecture.h"

namespace roam {

// Turns one slot's observations into inputs: normalised or one-hot, then any window or traces, and
// any waves. None of that has trained parameters, so a learner does it once a batch.
class InputStream {
 public:
  static constexpr float kLargestNormalised = 10;

  // `weights` must outlive it.
  explicit InputStream(const PolicyWeights& weights);

  // Writes all of `inputs` but any context. InvalidArgument on an index that is not among the
  // observation's choices.
  absl::Status Next(std::span<const float> observation, std::span<float> inputs);

  // The next observation starts an episode.
  void Forget() { at_start_ = true; }
  bool at_start() const { return at_start_; }

 private:
  absl::Status Observe(std::span<const float> observation, std::span<float> observed) const;
  void RecallVisits(int64_t cell, std::span<float> recalled);
  void RecallObservations(std::span<const float> observed, std::span<float> recalled);

  const PolicyWeights* weights_;
  std::vector<float> state_;
  bool at_start_ = true;
};

}  // namespace roam
