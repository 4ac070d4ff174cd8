#pragma once

#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/report/study.h"
#include "cli/sweep/command.h"
#include "cli/sweep/plan.h"

namespace roam {

// For each job, whether it has work to do, or needs one that has.
std::vector<bool> PendingJobs(const SweepPlan& plan);

// Runs those, `command.jobs` at a time, and returns a note on each that failed. A failure stops
// only the jobs that need it. Cancelled after `stop`, once every process has ended.
absl::StatusOr<std::vector<Note>> RunJobs(const SweepPlan& plan, const SweepCommand& command,
                                          const std::stop_token& stop);

}  // namespace roam
