#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/base/policy/architecture.h"
#include "core/base/rollout/trajectories.h"

namespace roam {

// What a network reads of consecutive steps. Borrows its data.
struct StepInputs {
  std::span<const float> rows;     // [steps, InputWidth()]
  std::span<const uint8_t> fresh;  // Whether each starts an episode. The first does.
};

// The same, owned.
struct InputTable {
  int64_t width = 0;
  Floats rows;
  std::vector<uint8_t> fresh;

  void Resize(int64_t steps, int64_t new_width) {
    width = new_width;
    rows.resize(steps * width);
    fresh.resize(steps);
  }
  int64_t steps() const { return std::ssize(fresh); }
  StepInputs view() const { return {.rows = rows, .fresh = fresh}; }
};

// Turns one slot's observations into inputs: normalised or one-hot, then any window or traces. None
// of that has trained parameters, so a learner does it once a batch.
class InputStream {
 public:
  static constexpr float kLargestNormalised = 10;

  // `weights` must outlive it.
  explicit InputStream(const PolicyWeights& weights);

  // Writes all of `inputs` but any context. InvalidArgument on an index that is not among the
  // observation's choices.
  absl::Status Next(std::span<const float> observation, std::span<float> inputs);

  // The next observation starts an episode.
  void Forget() { fresh_ = true; }
  bool fresh() const { return fresh_; }

 private:
  absl::Status Observe(std::span<const float> observation, std::span<float> observed) const;
  void RecallVisits(int64_t cell, std::span<float> recalled);
  void RecallObservations(std::span<const float> observed, std::span<float> recalled);

  const PolicyWeights* weights_;
  std::vector<float> state_;
  bool fresh_ = true;
};

// The inputs of whole trajectories, with memory cleared after every ending.
absl::Status EncodeTrajectories(const PolicyWeights& weights, const TrajectoryView& steps,
                                InputTable& inputs);

}  // namespace roam
