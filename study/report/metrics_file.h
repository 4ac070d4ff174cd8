#pragma once

#include "absl/status/status.h"
#include "study/report/run_record.h"

namespace roam {

inline constexpr const char* kEntropyOfCmp = "entropy_by_env.";  // Followed by its name.

// Fills in the epochs, metrics and last groups from the folder's metrics.jsonl, given the run's
// CMPs. Lines that cannot be read become a problem of the run.
absl::Status ReadMetrics(RunRecord& run);

}  // namespace roam
