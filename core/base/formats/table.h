#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace roam {

// A matrix of finite numbers that a user supplied.
struct Table {
  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<double> values = {};  // Row-major.
  bool operator==(const Table&) const = default;
};

// Reads a .npy or CSV file, told apart by content. Every error is InvalidArgument and names the
// file and, where there is one, the row.
absl::StatusOr<Table> ReadTable(const std::filesystem::path& path);

// An array of one or two dimensions: booleans, integers or floats, in either byte order and either
// memory order.
absl::StatusOr<Table> ParseNpy(std::string_view bytes);

// The same in any number of dimensions. The values need not be finite.
struct NpyArray {
  std::vector<int64_t> shape;
  std::vector<double> values = {};  // Row-major.
};
absl::StatusOr<NpyArray> ParseNpyArray(std::string_view bytes);

// Fields are separated by commas, semicolons, tabs or spaces; unless by commas, a decimal comma
// works too. Empty rows, # comments and the rows of text above the numbers are skipped, and so is a
// first column that the header leaves unnamed, which is how pandas and R write row labels.
absl::StatusOr<Table> ParseCsv(std::string_view text, std::string_view file_name);

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

}  // namespace roam
