#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/env/spec.h"
#include "core/base/policy/architecture.h"

// The files of a run folder that can be read without knowing its agent. They are read without a
// lock, so also while the run trains. Errors are InvalidArgument.

namespace roam {

inline constexpr const char* kConfigFile = "config.yaml";
inline constexpr const char* kSpecFile = "spec.json";
inline constexpr const char* kNoiseFile = "noise.json";
inline constexpr const char* kReplayFolder = "replay";
inline constexpr const char* kPolicyFile = "policy.safetensors";

absl::Status CheckIsRun(const std::filesystem::path& folder);
absl::StatusOr<EnvSpec> ReadSpec(const std::filesystem::path& folder);
absl::StatusOr<PolicyWeights> ReadPolicy(const std::filesystem::path& folder);

// What a fine-tuning run's checkpoint knows its first policy by, wherever that has moved.
inline constexpr const char* kStartChecksumKey = "start_checksum";
std::string StartChecksum(const PolicyWeights& policy);

}  // namespace roam
