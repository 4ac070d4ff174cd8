#include "core/base/formats/table.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <system_error>

#include "absl/strings/numbers.h"
#include "core/base/formats/dataset_files.h"
#include "core/base/formats/npz_table.h"
#include "core/base/status.h"
#include "core/base/system/files.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"

namespace roam {

absl::StatusOr<std::string> ReadDataFile(const std::filesystem::path& path) {
  // A one-byte number takes eight once read, and is copied once.
  return ReadFile(path, UsableMemoryBytes() / 16);
}

absl::StatusOr<std::vector<int64_t>> FindColumns(std::span<const std::string> wanted,
                                                 std::span<const std::string> names,
                                                 int64_t count) {
  std::vector<int64_t> found(wanted.empty() ? count : 0);
  std::iota(found.begin(), found.end(), 0);
  for (const std::string& name : wanted) {
    const int64_t namesakes = std::ranges::count(names, name);
    int64_t column = std::ranges::find(names, name) - names.begin();
    if (namesakes > 1)
      return BadInput("several columns are named ", Quoted(name), "; give numbers");
    if (namesakes == 0 && (!absl::SimpleAtoi(name, &column) || column < 0 || column >= count)) {
      return BadInput("there is no column ", Quoted(name), "; ",
                      names.empty() ? absl::StrCat("expected a number from 0 to ", count - 1)
                                    : Suggestion(name, names));
    }
    if (std::ranges::count(found, column) > 0)
      return BadInput("expected each column once, got ", Quoted(name), " again");
    found.push_back(column);
  }
  return found;
}

absl::StatusOr<Table> ReadTable(const std::filesystem::path& path, const TablePart& part) {
  if (std::error_code ignored; is_directory(path, ignored)) return ReadDatasetTable(path, part);
  if (path.filename() == kDatasetDescription) return ReadDatasetTable(path.parent_path(), part);
  ROAM_ASSIGN_OR_RETURN(const std::string bytes, ReadDataFile(path));
  const bool npz = bytes.starts_with(kZipMagic);
  if (!npz && !part.array.empty()) {
    return BadInput(path.string(), ": it has no array ", Quoted(part.array),
                    "; only .npz files and datasets name their arrays");
  }
  if (!npz && !bytes.starts_with(kNpyMagic) && path.extension() != ".npy") {
    return ParseCsv(bytes, path.string(), part.columns, TextColumns::kLeaveOut);
  }
  absl::StatusOr<Table> table = npz ? ParseNpz(bytes, part) : ParseNpy(bytes, part.columns);
  ROAM_RETURN_IF_ERROR(InContext(path.string(), table.status()));
  return table;
}

}  // namespace roam
