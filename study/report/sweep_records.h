#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "study/report/run_record.h"

// What `roam sweep` leaves in its folder for `roam report`, as docs/sweeps.md describes it.

namespace roam {

inline constexpr const char* kManifestFile = "sweep.json";

struct PlannedEvaluation {
  std::string name;
  std::filesystem::path file;
  std::vector<std::string> flags;  // Of `roam eval`.
};

struct ManifestEntry {
  std::string variant;
  std::filesystem::path folder;
  std::filesystem::path init = {};  // The run that it is fine-tuned from, if any.
  std::vector<PlannedEvaluation> evaluations = {};
};

// The runs that the sweep was last asked for. On disk, paths within its folder are relative to it.
struct Manifest {
  std::string name;
  std::vector<ManifestEntry> runs;
};

absl::Status WriteManifest(const std::filesystem::path& folder, const Manifest& manifest);
absl::StatusOr<Manifest> ReadManifest(const std::filesystem::path& folder);

// Tells whether a run's policy has changed. Empty if it has none.
std::string PolicyChecksum(const std::filesystem::path& run);

// The checksum of the policy that a fine-tuning run began with. Empty if none was recorded.
std::string RecordedInit(const std::filesystem::path& run);
absl::Status RecordInit(const std::filesystem::path& run, const std::string& checksum);

// `output` is that of `roam eval --json`.
absl::Status WriteEvaluation(const PlannedEvaluation& evaluation, const std::string& checksum,
                             std::string_view output);
// An error too if it was made with other flags, or of another policy.
absl::StatusOr<EvaluationRecord> ReadEvaluation(const PlannedEvaluation& evaluation,
                                                const std::string& checksum);

absl::Status CreateFolder(const std::filesystem::path& folder);

}  // namespace roam
