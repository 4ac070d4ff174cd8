#pragma once

#include "core/base/config/settings.h"
#include "core/base/env/spec.h"

namespace roam {

// Reads the sizes of `env.evaluation`, for a domain that users shape. The rest stays as in `usual`.
EvaluationSpec ReadEvaluationSizes(Settings env, EvaluationSpec usual);

}  // namespace roam
