#pragma once

#include <vector>

#include "core/base/config/settings.h"
#include "core/base/policy/convolution_plan.h"

namespace roam {

// Reads `filters`, `kernels`, `strides` and `pools`, as a config and a policy file state them.
std::vector<ConvolutionStage> ReadConvolutionStages(Settings settings);

}  // namespace roam
