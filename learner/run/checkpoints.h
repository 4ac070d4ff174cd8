#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/formats/safetensors.h"

namespace roam {

// All that resuming needs. Random streams need no saving: they derive from the seed and the epoch.
struct Checkpoint {
  int epoch = 0;
  int64_t env_steps = 0;
  TensorFile algorithm;
  // As JSON, the settings that the run cannot change. Empty in a checkpoint of release 0.1.
  std::string settings = {};
};

// Writes atomically, then removes all but the newest `keep` up to this one.
absl::Status SaveCheckpoint(const std::filesystem::path& folder, Checkpoint checkpoint, int keep);

// By file name alone.
std::optional<int> NewestCheckpointEpoch(const std::filesystem::path& folder);

// The newest intact checkpoint, with a warning for each damaged one above it. Nothing if the folder
// has none at all, and InvalidArgument if all are damaged.
absl::StatusOr<std::optional<Checkpoint>> LoadNewestCheckpoint(const std::filesystem::path& folder);

}  // namespace roam
