#pragma once

#include <filesystem>

#include "absl/status/status.h"
#include "bench/findings.h"

namespace roam {

// Times `roam tabular solve`, from its start to its answer, on Knight Quest and a large grid.
absl::Status MeasureTabular(const std::filesystem::path& roam, Findings& findings);

}  // namespace roam
