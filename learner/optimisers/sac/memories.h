#pragma once

#include <optional>

#include "learner/optimisers/sac/options.h"
#include "learner/replay/relabel.h"
#include "learner/replay/segments.h"
#include "learner/replay/statistics.h"
#include "learner/replay/tail_weights.h"

namespace roam {

// All steps that SAC learns from: the run's own, and any data from before it.
class SacMemories {
 public:
  // All three must outlive it.
  SacMemories(const SacOptions& options, const Setup& setup, const OptimiserContext& use);

  // Takes in a batch of a policy with this `hold`, after any files that it has yet to read.
  absl::Status Add(const Batch& batch, Reward& reward, int hold, const std::stop_token& stop);

  // Where an epoch is to draw `samples` decisions of the run's own from, all paid up to date.
  absl::StatusOr<StretchPool> OwnPool(const Relabelling& relabelling, int64_t samples, Rng& rng);

  const ReplayTable& own() const { return own_; }
  const ReplayTable* data() const { return data_ ? &*data_ : nullptr; }
  int64_t steps_taken() const { return steps_taken_; }
  const ReplayStatistics& statistics() const { return statistics_; }

  void Save(TensorFile& file) const;
  // On a new object only.
  absl::Status Restore(const TensorFile& saved);

 private:
  absl::Status ReadData(int hold, const std::stop_token& stop);
  absl::StatusOr<std::vector<Episode>> EpisodesOf(const Batch& batch, const Reward& reward,
                                                  int hold) const;

  const SacOptions& options_;
  const Setup& setup_;
  const OptimiserContext& use_;
  Segments segments_;
  ReplayTable own_;
  std::optional<ReplayTable> data_;
  FileMark data_mark_;
  int64_t steps_taken_ = 0;
  ReplayStatistics statistics_;
  TailWeights tail_weights_;
};

}  // namespace roam
