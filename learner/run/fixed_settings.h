#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/config/difference.h"
#include "core/base/json.h"
#include "core/base/run/run_config.h"

// The settings that a run cannot change and stay the same run.

namespace roam {

// The content of config.yaml: every key that the run reads.
Json CompleteConfig(const RunConfig& config, const EnvSpec& spec);

// For a checkpoint, and back. The keys that may change get their defaults.
std::string EncodeFixedSettings(const RunConfig& config, const EnvSpec& spec);
absl::StatusOr<RunConfig> DecodeFixedSettings(const std::string& text);

// `before` has its environment's settings in full, and `spec` has those of `after`. Of
// `finetune.init`, this compares only whether there is one.
std::optional<Difference> FixedDifference(const RunConfig& before, const RunConfig& after,
                                          const EnvSpec& spec);

}  // namespace roam
