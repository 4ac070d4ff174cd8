#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

// Numbers that a user supplied. Every error here is InvalidArgument.

namespace roam {

// A matrix of finite numbers.
struct Table {
  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<double> values = {};      // Row-major.
  std::vector<std::string> names = {};  // Of the columns; none if the file has none.
  bool had_row_labels = false;          // Which are not among the columns.
  bool operator==(const Table&) const = default;
};

// The part of a file that is wanted. The rest need not be numbers.
struct TablePart {
  std::vector<std::string> columns = {};  // Names, or numbers from 0. None: all.
  std::string array = {};  // In .npz files: a name or shell pattern. Empty: the obvious one.
};

// Reads a CSV, .npy or .npz file, told apart by content, or a dataset of `roam collect`. Errors
// name the file and, where there is one, the row.
absl::StatusOr<Table> ReadTable(const std::filesystem::path& path, const TablePart& part = {});

// The bytes of a file or pipe, if there is the memory to parse them.
absl::StatusOr<std::string> ReadDataFile(const std::filesystem::path& path);

// Where the `wanted` stand among `count` columns of these `names`, if they have any. All of them if
// none is wanted.
absl::StatusOr<std::vector<int64_t>> FindColumns(std::span<const std::string> wanted,
                                                 std::span<const std::string> names, int64_t count);

// An array of booleans, integers or floats, in either byte order and either memory order. The
// values need not be finite.
struct NpyArray {
  std::vector<int64_t> shape;
  std::vector<double> values = {};  // Row-major.
};
absl::StatusOr<NpyArray> ParseNpyArray(std::string_view bytes, bool may_be_empty = false);

// The `columns` of an array of (points), (points, dimensions) or (episodes, steps, dimensions).
absl::StatusOr<Table> ToTable(NpyArray array, std::span<const std::string> columns = {},
                              std::span<const std::string> names = {});
absl::StatusOr<Table> ParseNpy(std::string_view bytes, std::span<const std::string> columns = {});

// What becomes of a column of words without any digit, unless columns are picked.
enum class TextColumns : uint8_t { kRefuse, kLeaveOut };

// UTF-8 or UTF-16, with fields separated by commas, semicolons, tabs or spaces. Numbers may have a
// decimal comma and marks between thousands, as long as the file shows which is which. Empty rows,
// # comments, the rows of text above the numbers, and the row labels of pandas and R are skipped.
absl::StatusOr<Table> ParseCsv(std::string_view bytes, std::string_view file_name,
                               std::span<const std::string> columns = {},
                               TextColumns text_columns = TextColumns::kRefuse);

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr std::string_view kZipMagic = "PK\x03\x04";

}  // namespace roam
