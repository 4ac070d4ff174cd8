#pragma once

#include "absl/status/status.h"
#include "bench/findings.h"

namespace roam {

// The cost and the recall of α-SAC's search on one thread, as its states grow to ten million.
absl::Status MeasureGrowingIndex(Findings& findings);

}  // namespace roam
