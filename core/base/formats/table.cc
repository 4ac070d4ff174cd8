#include "core/base/formats/table.h"

#include <string>

#include "core/base/status.h"
#include "core/base/system/files.h"
#include "core/base/system/machine.h"

namespace roam {

absl::StatusOr<Table> ReadTable(const std::filesystem::path& path) {
  // A one-byte number takes eight once read.
  ROAM_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, UsableMemoryBytes() / 16));
  if (bytes.starts_with("PK\x03\x04")) {
    return BadInput(path.string(), ": this is a zip archive (.npz, .xlsx); expected .npy or CSV");
  }
  if (!bytes.starts_with(kNpyMagic) && path.extension() != ".npy") {
    return ParseCsv(bytes, path.string());
  }
  absl::StatusOr<Table> table = ParseNpy(bytes);
  ROAM_RETURN_IF_ERROR(InContext(path.string(), table.status()));
  return table;
}

}  // namespace roam
