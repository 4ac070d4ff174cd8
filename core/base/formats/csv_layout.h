#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace roam {

struct CsvLine {
  int64_t number;  // From 1.
  std::string_view text;
};

using CsvFields = std::vector<std::string>;

// Without quotes, the space around fields, and empty fields at the end.
CsvFields SplitFields(std::string_view line, char separator);

// Where the numbers of a CSV file are. It borrows the text.
struct CsvLayout {
  char separator = ',';
  std::vector<CsvLine> rows;  // At least one.
  int64_t width = 0;          // Fields in a row, the labels included.
  int64_t labels = 0;         // Fields at the start of a row that only label it.
  CsvFields names;            // Of the other fields, if there is a header.
};

// A file such as "3,14" may hold one column or two. Unless it shows which, or the user
// `wants_two_columns`, that is an error.
absl::StatusOr<CsvLayout> FindLayout(std::string_view text, std::string_view file_name,
                                     bool wants_two_columns);

}  // namespace roam
