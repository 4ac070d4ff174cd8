#pragma once

#include <cstdint>
#include <vector>

#include "core/base/formats/table.h"

// From a user's table to the points whose entropy is estimated.

namespace roam {

bool IsConstant(const Table& table, int64_t column);

// Whole numbers that go in equal steps, or that mostly go up by 1 and otherwise skip ahead or start
// again, as an index does after rows were dropped or tables joined.
bool IsRowCounter(const Table& table, int64_t column);

struct ScaledPoints {
  std::vector<float> values;  // [rows, columns]. Not finite where float32 overflows.
  double log_scale = 0;       // What the scaling took from the entropy.
};

// With `standardise`, each column is divided by its standard deviation, so none may be constant.
ScaledPoints ToPoints(const Table& table, const std::vector<int64_t>& columns, bool standardise);

}  // namespace roam
