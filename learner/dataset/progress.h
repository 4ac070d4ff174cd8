#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/system/files.h"

namespace roam {

// How far a dataset has got. A round follows from its number, so this is all that resuming needs.
struct DatasetProgress {
  int64_t rounds = 0;
  int64_t trajectories = 0;  // Those simulated, which decides the CMP whose turn is next.
  int64_t episodes = 0;
  int64_t steps = 0;
  int64_t diverged = 0;  // Episodes that were left out, and replaced.
};

// The right to write an unfinished dataset.
class DatasetFolder {
 public:
  // `job` is JSON with all that decides the episodes. InvalidArgument unless the folder is new,
  // empty, or holds the unfinished work of the same job that no other process is doing.
  static absl::StatusOr<DatasetFolder> Open(const std::filesystem::path& path, std::string job);

  // Where the last process stopped.
  const DatasetProgress& start() const { return start_; }

  // Call it once the round's episodes are written.
  absl::Status Record(const DatasetProgress& progress) const;

  // Writes dataset.json, and removes what only resuming needed.
  absl::Status Finish(const std::string& description) const;

 private:
  DatasetFolder(std::filesystem::path path, std::string job)
      : path_(std::move(path)), job_(std::move(job)) {}
  absl::Status Read();

  std::filesystem::path path_;
  std::string job_;
  Descriptor lock_;
  DatasetProgress start_;
};

}  // namespace roam
