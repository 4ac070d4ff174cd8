#pragma once

#include <cstdint>
#include <filesystem>

#include "absl/status/statusor.h"
#include "core/base/json.h"

namespace roam {

inline constexpr const char* kDatasetDescription = "dataset.json";

// The files of a dataset, as docs/datasets.md describes them.
struct DatasetFiles {
  static constexpr int kOfEpisodes = 1;  // The format that has a file for each episode.
  static constexpr int kOfSegments = 2;  // A replay's, whose files hold several.

  // Also gives the folder's description. InvalidArgument if it holds no finished dataset.
  static absl::StatusOr<DatasetFiles> Find(const std::filesystem::path& folder, Json& description);

  std::filesystem::path operator[](int64_t index) const;

  std::filesystem::path folder;
  int format = kOfEpisodes;
  int64_t count = 0;
};

}  // namespace roam
