#pragma once

#include "absl/status/status.h"
#include "bench/findings.h"

namespace roam {

// Times neighbour searches, environments and the network on one thread, with Google Benchmark.
absl::Status MeasureKernels(Findings& findings);

}  // namespace roam
