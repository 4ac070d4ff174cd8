#pragma once

#include <filesystem>

#include "absl/status/status.h"
#include "bench/findings.h"

namespace roam {

// Measures the floor, then trains with the real `roam` command, in folders below `scratch`, and
// reads the times and the memory from their metrics.
absl::Status MeasureWholeRuns(const std::filesystem::path& roam,
                              const std::filesystem::path& scratch, Findings& findings);

}  // namespace roam
