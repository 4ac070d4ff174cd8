#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>

#include "absl/status/statusor.h"
#include "core/base/rollout/source.h"
#include "core/base/system/thread_pool.h"

namespace roam {

struct CmpScore {
  int episodes = 0;                        // Rounded up to whole groups.
  double entropy = 0;                      // The mean over groups.
  std::optional<double> standard_error;    // Of that mean; nothing with a single group.
  std::optional<double> discrete_entropy;  // The mean over episodes; nothing without a heatmap.
  std::optional<double> pooled_discrete_entropy;
  int64_t diverged = 0;  // Steps.
};

struct EvaluationJob {
  const EnvSpec& spec;
  const PolicyWeights& policy;
  TrajectorySource& source;
  ThreadPool& pool;
  int episodes = 0;
  uint64_t seed = 0;      // Of the episodes.
  uint64_t run_seed = 0;  // Of any encoder.
};

// Scores fresh episodes in one CMP with the spec's evaluation settings, in bounded memory.
// InvalidArgument if the policy does not fit the environment.
absl::StatusOr<CmpScore> Evaluate(const EvaluationJob& job, int cmp, const std::stop_token& stop);

}  // namespace roam
