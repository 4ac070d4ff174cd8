#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/base/config/run_config.h"
#include "core/base/env/spec.h"

namespace roam {

// The policies in the run's result: 1 but for MaxEnt.
int64_t MixtureSize(const RunConfig& config);

// A KeyError(), blaming the setting that costs most, if the learner would need more than
// `usable_bytes`. `dim` is the dimension of the particles.
absl::Status CheckMemory(const RunConfig& config, const EnvSpec& spec, int dim, int threads,
                         int64_t usable_bytes);

// The same for fine-tuning a policy of this architecture.
absl::Status CheckFinetuneMemory(const RunConfig& config, const EnvSpec& spec,
                                 const PolicyArchitecture& architecture, int64_t usable_bytes);

}  // namespace roam
