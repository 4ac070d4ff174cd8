#pragma once

#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "study/report/study.h"
#include "study/sweep/options.h"
#include "study/sweep/plan.h"

namespace roam {

// For each job, whether it has work to do, or needs one that has.
std::vector<bool> PendingJobs(const SweepPlan& plan);

// Runs those, `options.jobs` at a time, and returns a note on each that failed. A failure stops
// only the jobs that need it. Cancelled after `stop`, once every process has ended.
absl::StatusOr<std::vector<Note>> RunJobs(const SweepPlan& plan, const SweepOptions& options,
                                          const std::stop_token& stop);

}  // namespace roam
