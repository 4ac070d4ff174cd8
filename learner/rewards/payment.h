#pragma once

#include "learner/rewards/reward.h"

namespace roam {

// What each of the batch's steps earns, checked. One that ends its episode for good also gets the
// worth of standing still, at `discount` for every `hold` steps.
absl::StatusOr<Floats> PaySteps(const Batch& batch, const Reward& reward, int hold,
                                double discount);

}  // namespace roam
