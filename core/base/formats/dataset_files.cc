#include "core/base/formats/dataset_files.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "core/base/formats/table.h"
#include "core/base/status.h"

namespace roam {

absl::StatusOr<DatasetFiles> DatasetFiles::Find(const std::filesystem::path& folder,
                                                Json& description) {
  const std::filesystem::path path = folder / kDatasetDescription;
  if (std::error_code ignored; !exists(path, ignored)) {
    return BadInput(path.string(),
                    " does not exist; expected a folder that roam collect has finished, or a run's "
                    "replay");
  }
  ROAM_ASSIGN_OR_RETURN(const std::string text, ReadDataFile(path));
  absl::StatusOr<Json> json = ParseJson(text);
  ROAM_RETURN_IF_ERROR(InContext(path.string(), json.status()));
  description = *std::move(json);
  try {
    const int format = description.at("format").get<int>();
    if (format > kOfSegments)
      return BadInput(path.string(), ": format ", format, " needs a newer roam");
    return DatasetFiles{
        .folder = folder,
        .format = format,
        .count = description.at(format == kOfSegments ? "segments" : "episodes").get<int64_t>()};
  } catch (const Json::exception& error) {
    return BadInput(path.string(), ": not a dataset's description: ", error.what());
  }
}

std::filesystem::path DatasetFiles::operator[](int64_t index) const {
  return folder / (format == kOfSegments ? absl::StrFormat("segment-%06d.npz", index)
                                         : absl::StrFormat("episodes/episode-%06d.npz", index));
}

}  // namespace roam
