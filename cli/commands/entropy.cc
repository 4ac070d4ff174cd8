#include <algorithm>
#include <cmath>
#include <iostream>

#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "cli/commands/commands.h"
#include "core/base/formats/table.h"
#include "core/base/json.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"
#include "learner/entropy/knn_estimator.h"
#include "learner/knn/backends.h"

namespace roam {
namespace {

// Neighbours are found in float32. Entropy does not change under a shift, so a column that float32
// cannot hold exactly is first moved to its median, which keeps the digits that tell rows apart.
std::vector<float> ToFloats(const Table& table) {
  std::vector<float> points(table.values.size());
  std::vector<double> column(table.rows);
  for (int64_t c = 0; c < table.columns; ++c) {
    for (int64_t r = 0; r < table.rows; ++r) column[r] = table.values[r * table.columns + c];
    const bool exact =
        std::ranges::all_of(column, [](double x) { return static_cast<float>(x) == x; });
    std::ranges::nth_element(column, column.begin() + table.rows / 2);
    const double shift = exact ? 0 : column[table.rows / 2];
    for (int64_t i = c; i < std::ssize(points); i += table.columns) {
      points[i] = static_cast<float>(table.values[i] - shift);
    }
  }
  return points;
}

}  // namespace

absl::Status Run(const EntropyCommand& command) {
  if (!std::isfinite(command.min_radius) || command.min_radius <= 0) {
    return BadInput("--min-radius: expected a number above 0, got ", command.min_radius);
  }
  ROAM_ASSIGN_OR_RETURN(const Table table, ReadTable(command.file));
  if (command.k < 1 || command.k >= table.rows) {
    return BadInput("--k is ", command.k, "; expected at least 1, and fewer than the ",
                    Counted(table.rows, "row"), " of ", command.file);
  }
  const double bytes = static_cast<double>(table.rows) * command.k * sizeof(int32_t);
  if (bytes > static_cast<double>(UsableMemoryBytes())) {
    return BadInput("--k: the neighbours cannot fit in memory; they need ", ByteSize(bytes));
  }
  const std::vector<float> points = ToFloats(table);
  const auto dim = static_cast<int>(table.columns);
  if (const auto bad = FirstNonFinite(points)) {
    return BadInput(command.file, ": ", table.values[*bad], " is beyond float32; rescale the data");
  }

  ThreadPool pool(UsableCores());
  ROAM_ASSIGN_OR_RETURN(Neighbours neighbours,
                        MakeSearch(NeighbourBackend::kAuto, table.rows, dim)
                            ->Find({.values = points, .dim = dim}, command.k, pool));
  const KnnEstimator estimator(std::move(neighbours), dim, command.min_radius);
  if (estimator.coincident() > 0) {
    Warn(estimator.coincident(), " of ", table.rows, " rows have ", command.k, " others within ",
         command.min_radius, ", and count as that far; try a higher --k or a lower --min-radius");
  }
  if (command.json) {
    std::cout << Json{{"entropy", estimator.Entropy()},
                      {"n", table.rows},
                      {"dim", dim},
                      {"k", command.k},
                      {"coincident", estimator.coincident()}}
              << '\n';
  } else {
    std::cout << absl::StrFormat("%.6f nats (n = %d, dim = %d, k = %d)\n", estimator.Entropy(),
                                 table.rows, dim, command.k);
  }
  return absl::OkStatus();
}

}  // namespace roam
