#pragma once

#include <stop_token>

#include "absl/status/status.h"
#include "study/sweep/options.h"
#include "study/sweep/plan.h"

namespace roam {

// Finds now what the jobs would refuse hours later: settings that do not fit the environment, an
// unknown task or CMP, and a folder that holds another run. Writes nothing.
absl::Status CheckPlan(const SweepPlan& plan, const SweepOptions& options,
                       const std::stop_token& stop);

}  // namespace roam
