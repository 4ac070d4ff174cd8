#pragma once

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"
#include "study/sweep/job.h"
#include "study/sweep/sweep.h"

namespace roam {

struct SweepPlan {
  std::filesystem::path out;
  // Each after the one that it needs. All variants get a seed or task before any gets the next, so
  // that a sweep which is cut short still compares like with like.
  std::vector<Job> jobs;
  Manifest manifest;
};

// Writes nothing. InvalidArgument if a config, or a run that a variant names, cannot be read.
absl::StatusOr<SweepPlan> MakePlan(const Sweep& sweep, const std::filesystem::path& out,
                                   const SweepOptions& options);

}  // namespace roam
