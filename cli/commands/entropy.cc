#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>

#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/synchronization/mutex.h"
#include "cli/commands/commands.h"
#include "core/base/formats/table.h"
#include "core/base/formats/table_points.h"
#include "core/base/json.h"
#include "core/base/output.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "core/base/system/stopwatch.h"
#include "core/base/text.h"
#include "learner/entropy/density.h"
#include "learner/entropy/neighbours/backends.h"

namespace roam {
namespace {

constexpr size_t kMostColumnsNamed = 10;

// Once a search has taken a while: a line that is redrawn on a terminal, and else one now and then.
class SearchProgress {
 public:
  void Add(double share) {
    const absl::MutexLock lock(mutex_);
    done_ += share;
    const double seconds = stopwatch_.Seconds();
    if (seconds < next_seconds_) return;
    next_seconds_ = seconds + (terminal_ ? 0.5 : 10);
    const std::string text =
        absl::StrFormat("finding neighbours: %.0f%%, %s left", 100 * done_,
                        FormatDuration(seconds * std::max(0.0, 1 - done_) / done_));
    if (terminal_) {
      std::cerr << "\r\033[K" + text;
    } else {
      Log(text);
    }
  }

  void Erase() const {
    if (terminal_) std::cerr << "\r\033[K";
  }

 private:
  const bool terminal_ = isatty(STDERR_FILENO) != 0;
  const Stopwatch stopwatch_;
  absl::Mutex mutex_;
  double done_ ABSL_GUARDED_BY(mutex_) = 0;
  double next_seconds_ ABSL_GUARDED_BY(mutex_) = 2;
};

// As --columns takes it.
std::string ColumnName(const EntropyCommand& command, const Table& table, int64_t column) {
  if (!table.names.empty()) return table.names[column];
  return command.columns.empty() ? absl::StrCat(column) : command.columns[column];
}

// Leaves out those that measure nothing, and says so.
absl::StatusOr<std::vector<int64_t>> ChooseColumns(const EntropyCommand& command,
                                                   const Table& table) {
  std::vector<int64_t> kept;
  std::vector<int64_t> constants;
  std::vector<int64_t> counters;
  for (int64_t column = 0; column < table.columns; ++column) {
    // A constant cannot be standardised, but the plain estimator takes whatever it is given.
    if (IsConstant(table, column) && (!command.raw || command.columns.empty())) {
      constants.push_back(column);
    } else {
      (command.columns.empty() && IsRowCounter(table, column) ? counters : kept).push_back(column);
    }
  }
  // With nothing beside them, counters are the data.
  if (kept.empty()) kept.swap(counters);
  if (kept.empty()) return BadInput(command.file, ": every row is the same point");

  const auto tell = [&](const std::vector<int64_t>& columns, const char* what, const char* after) {
    if (columns.empty()) return;
    std::vector<std::string> names(std::min(columns.size(), kMostColumnsNamed));
    for (size_t i = 0; i < names.size(); ++i)
      names[i] = Quoted(ColumnName(command, table, columns[i]));
    Log("leaving out ", Counted(std::ssize(columns), what), ": ", absl::StrJoin(names, ", "),
        names.size() < columns.size() ? ", ..." : "",
        table.names.empty() ? " (counting from 0)" : "", after);
  };
  if (table.had_row_labels) Log("leaving out the row labels");
  tell(constants, "constant column", "");
  tell(counters, "row counter", "; --columns keeps any that it names");
  return kept;
}

absl::StatusOr<Neighbours> FindWithProgress(Points points, int k) {
  ThreadPool pool(UsableCores());
  SearchProgress progress;
  const auto search = MakeSearch(NeighbourBackend::kAuto, points.count(), points.dim);
  search->Watch([&](double share) { progress.Add(share); });
  absl::StatusOr<Neighbours> neighbours = search->Find(points, k, pool);
  progress.Erase();
  return neighbours;
}

}  // namespace

absl::Status Run(const EntropyCommand& command) {
  if (!std::isfinite(command.min_radius) || command.min_radius <= 0) {
    return BadInput("--min-radius: expected a number above 0, got ", command.min_radius);
  }
  ROAM_ASSIGN_OR_RETURN(const Table table, ReadTable(command.file, {.columns = command.columns,
                                                                    .array = command.array}));
  if (command.k < 1 || command.k >= table.rows) {
    return BadInput("--k is ", command.k, "; expected at least 1, and fewer than the ",
                    Counted(table.rows, "row"), " of ", command.file);
  }
  const double bytes = static_cast<double>(table.rows) * command.k * sizeof(int32_t);
  if (bytes > static_cast<double>(UsableMemoryBytes())) {
    return BadInput("--k: the neighbours cannot fit in memory; they need ", ByteSize(bytes));
  }
  ROAM_ASSIGN_OR_RETURN(const std::vector<int64_t> columns, ChooseColumns(command, table));
  const ScaledPoints scaled = ToPoints(table, columns, /*standardise=*/!command.raw);
  const Points points{.values = scaled.values, .dim = static_cast<int>(columns.size())};
  if (const auto bad = FirstNonFinite(points.values)) {
    return BadInput(command.file, ": ",
                    table.values[*bad / points.dim * table.columns + columns[*bad % points.dim]],
                    " is beyond float32; rescale the data, or leave out --raw");
  }

  ROAM_ASSIGN_OR_RETURN(Neighbours neighbours, FindWithProgress(points, command.k));
  const auto density =
      GroupDensity::ByNeighbours(points, std::move(neighbours), command.min_radius);
  const double entropy = density.Entropy() + scaled.log_scale;
  if (density.coincident > 0) {
    Warn(density.coincident, " of ", table.rows, " rows coincide with ", command.k,
         " or more others; each such heap takes its own size for k");
  }
  if (!command.json) {
    std::cout << absl::StrFormat("%.6f nats (n = %d, dim = %d, k = %d)\n", entropy, table.rows,
                                 points.dim, command.k);
    return absl::OkStatus();
  }
  Json json = {{"entropy", entropy},
               {"n", table.rows},
               {"dim", points.dim},
               {"k", command.k},
               {"coincident", density.coincident}};
  for (const int64_t column : columns)
    json["columns"].push_back(ColumnName(command, table, column));
  std::cout << json.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
  return absl::OkStatus();
}

}  // namespace roam
