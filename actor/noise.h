#pragma once

#include <memory>

#include "core/base/rollout/plan.h"
#include "core/nn/policy.h"

namespace roam {

// Acts by the plan's noise for `slots` slots, whatever they observe.
std::unique_ptr<PolicySession> StartNoise(const RolloutPlan& plan, const Space& action, int slots);

}  // namespace roam
