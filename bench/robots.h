#pragma once

#include "absl/status/status.h"
#include "bench/findings.h"
#include "bench/trainings.h"

namespace roam {

// Times rollouts of `ant` against MuJoCo alone, and against EnvPool.
absl::Status MeasureRobots(const Trainings& trainings, Findings& findings);

}  // namespace roam
