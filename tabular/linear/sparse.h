#pragma once

#include <vector>

namespace roam::tabular {

using Vector = std::vector<double>;

// One element of a sparse matrix. Elements in the same place add up.
struct Element {
  int row = 0;
  int column = 0;
  double value = 0;
};

// Compressed sparse columns, in the index type of the library that reads them.
template <typename Index>
struct SparseColumns {
  std::vector<Index> starts;
  std::vector<Index> rows;
  Vector values;

  // No two of `elements` share a place, and those of a column come in order of row.
  SparseColumns(int columns, const std::vector<Element>& elements)
      : starts(columns + 1), rows(elements.size()), values(elements.size()) {
    for (const Element& element : elements) ++starts[element.column + 1];
    for (int column = 0; column < columns; ++column) starts[column + 1] += starts[column];
    std::vector<Index> next = starts;
    for (const auto& [row, column, value] : elements) {
      rows[next[column]] = row;
      values[next[column]++] = value;
    }
  }
};

}  // namespace roam::tabular
