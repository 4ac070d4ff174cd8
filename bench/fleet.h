#pragma once

#include "absl/status/status.h"
#include "bench/findings.h"
#include "bench/trainings.h"

namespace roam {

// Measures how rollouts speed up with actors, and what very many of them cost the learner.
absl::Status MeasureFleet(const Trainings& trainings, Findings& findings);

}  // namespace roam
