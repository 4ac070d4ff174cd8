#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/rollout/source.h"
#include "core/base/system/thread_pool.h"
#include "learner/dataset/progress.h"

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

// Writes reward-free episodes as docs/datasets.md describes them, in bounded memory. It resumes the
// same job's unfinished folder. InvalidArgument for any other that is not new or empty.
absl::StatusOr<DatasetProgress> WriteDataset(const DatasetJob& job, const std::stop_token& stop);

}  // namespace roam
