#pragma once

#include "learner/optimisers/optimiser.h"

namespace roam {

// Its keys are in the subsection `sac`, since PPO's of the same names want other values.
OptimiserRecipe ReadSac(Settings settings, const OptimiserDefaults& usual);

}  // namespace roam
