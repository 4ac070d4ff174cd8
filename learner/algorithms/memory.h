#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/base/config/run_config.h"
#include "core/base/env/spec.h"

namespace roam {

// A KeyError(), blaming the setting that costs most, if the learner would need more than
// `usable_bytes`. `dim` is the dimension of the particles.
absl::Status CheckMemory(const RunConfig& config, const EnvSpec& spec, int dim, int threads,
                         int64_t usable_bytes);

}  // namespace roam
