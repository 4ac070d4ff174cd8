#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "learner/dataset/episode.h"

// The .npz files of a dataset, as docs/datasets.md describes them.

namespace roam {

absl::Status WriteEpisode(const std::filesystem::path& path, const EnvSpec& spec,
                          const Episode& episode);
absl::Status WriteSegment(const std::filesystem::path& path, const EnvSpec& spec,
                          std::span<const Episode> episodes);

// From a file of either kind. InvalidArgument if it is damaged or does not fit `spec`.
absl::StatusOr<std::vector<Episode>> ParseEpisodes(std::string_view bytes, const EnvSpec& spec);

}  // namespace roam
