#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/rollout/source.h"
#include "core/base/system/thread_pool.h"

namespace roam {

struct DatasetJob {
  const EnvSpec& spec;
  const PolicyWeights& policy;
  TrajectorySource& source;
  ThreadPool& pool;
  std::filesystem::path folder;
  std::string run_name;
  int episodes = 0;
  int horizon = 0;
  std::vector<int> cmps;  // Episodes take these in turn; if empty, they draw by weight.
  uint64_t seed = 0;
};

struct DatasetSummary {
  int64_t steps = 0;
  int64_t diverged = 0;  // Episodes that were left out, and replaced.
};

// Writes reward-free episodes as docs/datasets.md describes them, in bounded memory.
// InvalidArgument unless the folder is new or empty.
absl::StatusOr<DatasetSummary> WriteDataset(const DatasetJob& job, const std::stop_token& stop);

}  // namespace roam
