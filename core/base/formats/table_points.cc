#include "core/base/formats/table_points.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace roam {
namespace {

constexpr int64_t kFewestRowsOfCounter = 4;

std::vector<double> ColumnOf(const Table& table, int64_t column) {
  std::vector<double> values(table.rows);
  for (int64_t row = 0; row < table.rows; ++row)
    values[row] = table.values[row * table.columns + column];
  return values;
}

// In long double, whose range holds the square of any double.
long double StandardDeviation(const std::vector<double>& values) {
  const long double mean = std::accumulate(values.begin(), values.end(), 0.0L) / values.size();
  long double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / values.size());
}

double Median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace

bool IsConstant(const Table& table, int64_t column) {
  const auto [lowest, highest] = std::ranges::minmax(ColumnOf(table, column));
  return lowest == highest;
}

bool IsRowCounter(const Table& table, int64_t column) {
  const std::vector<double> values = ColumnOf(table, column);
  if (table.rows < kFewestRowsOfCounter ||
      std::ranges::any_of(values, [](double value) { return value != std::floor(value); })) {
    return false;
  }
  const double lowest = std::ranges::min(values);
  bool equal_steps = true;
  int64_t ones = 0;
  int64_t strays = 0;
  for (size_t i = 1; i < values.size(); ++i) {
    const double step = values[i] - values[i - 1];
    equal_steps = equal_steps && step != 0 && step == values[1] - values[0];
    if (step == 1) ++ones;
    if (step <= 0 && values[i] != lowest) ++strays;
  }
  return equal_steps || (strays == 0 && 4 * ones >= 3 * (table.rows - 1));
}

// Neighbours are found in float32. Entropy does not change under a shift, so a column that float32
// cannot hold exactly is first moved to its median, which keeps the digits that tell rows apart.
ScaledPoints ToPoints(const Table& table, const std::vector<int64_t>& columns, bool standardise) {
  ScaledPoints points{.values = std::vector<float>(table.rows * columns.size())};
  for (size_t axis = 0; axis < columns.size(); ++axis) {
    const std::vector<double> values = ColumnOf(table, columns[axis]);
    const bool exact = !standardise && std::ranges::all_of(values, [](double value) {
      return static_cast<float>(value) == value;
    });
    const long double shift = exact ? 0 : Median(values);
    const long double scale = standardise ? StandardDeviation(values) : 1;
    points.log_scale += static_cast<double>(std::log(scale));
    for (size_t row = 0; row < values.size(); ++row)
      points.values[row * columns.size() + axis] =
          static_cast<float>((values[row] - shift) / scale);
  }
  return points;
}

}  // namespace roam
