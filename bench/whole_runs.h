#pragma once

#include "absl/status/status.h"
#include "bench/findings.h"
#include "bench/trainings.h"

namespace roam {

// Times real trainings of `slope` against the floor and one another.
absl::Status MeasureWholeRuns(const Trainings& trainings, Findings& findings);

}  // namespace roam
