#pragma once

#include "learner/agents/agent.h"

namespace roam {

// Whether the run has work that is large enough for a GPU to be faster. It goes by shapes alone, so
// that a run repeats and resumes on the same device.
bool GainsFromGpu(const AgentRecipe& recipe, const Setup& setup);

// What `device` and `learner.engine` come to on this machine. A KeyError() if they cannot be had.
absl::StatusOr<Compute> ChooseCompute(const RunConfig& config, bool gains_from_gpu);

}  // namespace roam
