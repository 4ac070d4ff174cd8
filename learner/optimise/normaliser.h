#pragma once

#include <vector>

#include "core/base/policy/architecture.h"
#include "core/base/rollout/episodes.h"

namespace roam {

// Makes a policy's normaliser that of all the observations of `batches` batches, of which these are
// the last. Does nothing to a policy without one.
void UpdateNormaliser(const Trajectories& batch, const std::vector<Stretch>& stretches, int batches,
                      PolicyWeights& policy);

}  // namespace roam
