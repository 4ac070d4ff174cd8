#pragma once

#include <filesystem>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/formats/table.h"

namespace roam {

// The rows of every array that `part` names. The obvious array is the only one, or the features of
// an episode of `roam collect`.
absl::StatusOr<Table> ParseNpz(std::string_view bytes, const TablePart& part);

// A row for each state of each episode. By default, the features that evaluation measures.
absl::StatusOr<Table> ReadDatasetTable(const std::filesystem::path& folder, const TablePart& part);

}  // namespace roam
