#include "envserver/grid/cell_map.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr char kWall = '#';
constexpr char kStart = 'S';
constexpr size_t kMaxSide = 500;
// Cell edges are computed, so one that should meet a box's edge may miss it by rounding.
constexpr double kSliver = 1e-9;

// The common part. Merely touching counts only if `wanted` is a single value.
std::optional<Interval> Overlap(const Interval& wanted, const Interval& cell) {
  const Interval common{.low = std::max(wanted.low, cell.low),
                        .high = std::min(wanted.high, cell.high)};
  if (common.length() < std::min(wanted.length(), kSliver)) return std::nullopt;
  return common;
}

Point Centre(const Box& box) { return Rounded({box.x.middle(), box.y.middle()}); }

}  // namespace

absl::StatusOr<CellMap> CellMap::Parse(std::vector<std::string> rows) {
  if (rows.empty() || rows.size() > kMaxSide || rows[0].size() > kMaxSide) {
    return BadInput("expected 1 to ", kMaxSide, " rows and columns");
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    if (const size_t bad = rows[i].find_first_not_of("#.S"); bad != std::string::npos) {
      return BadInput("row ", i + 1, ", column ", bad + 1, " is ", Quoted(rows[i].substr(bad, 1)),
                      "; expected '#' (wall), '.' (free) or 'S' (start), in rows below 'map: |'");
    }
    if (rows[i].size() != rows[0].size()) {
      return BadInput("row ", i + 1, " has ", rows[i].size(), " cells; expected ", rows[0].size(),
                      ", as in row 1");
    }
  }
  return CellMap(std::move(rows));
}

CellMap::CellMap(std::vector<std::string> rows)
    : rows_(std::move(rows)), side_(static_cast<int>(std::max(rows_.size(), rows_[0].size()))) {
  rows_.resize(side_);
  for (std::string& row : rows_) row.resize(side_, kWall);
}

Interval CellMap::Span(int first, int last) const {
  return {.low = (2.0 * first - side_) / side_, .high = (2.0 * (last + 1) - side_) / side_};
}

bool CellMap::InWall(Point point) const {
  // The cells on either side of a coordinate, which differ only on an edge.
  const auto cells = [&](double coordinate) {
    const double position = (coordinate + 1) * side_ / 2;
    const int cell = static_cast<int>(position);
    return std::pair(std::clamp(cell == position ? cell - 1 : cell, 0, side_ - 1),
                     std::clamp(cell, 0, side_ - 1));
  };
  const auto [top, bottom] = cells(point[0]);
  const auto [left, right] = cells(point[1]);
  return rows_[top][left] == kWall || rows_[top][right] == kWall || rows_[bottom][left] == kWall ||
         rows_[bottom][right] == kWall;
}

std::vector<Box> CellMap::StartCells() const {
  std::vector<Box> cells;
  for (int row = 0; row < side_; ++row) {
    for (int column = 0; column < side_; ++column) {
      if (rows_[row][column] != kStart) continue;
      cells.push_back({.x = Span(row, row), .y = Span(column, column)});
    }
  }
  return cells;
}

std::vector<Box> CellMap::FreeParts(const Box& box) const {
  std::vector<Box> parts;
  for (int row = 0; row < side_; ++row) {
    const std::optional<Interval> x = Overlap(box.x, Span(row, row));
    for (int column = 0; x && column < side_; ++column) {
      const std::optional<Interval> y = Overlap(box.y, Span(column, column));
      if (y && !InWall(Centre({.x = *x, .y = *y}))) parts.push_back({.x = *x, .y = *y});
    }
  }
  return parts;
}

std::vector<Wall> CellMap::Walls() const {
  std::vector<Wall> walls;
  for (int row = 0; row < side_; ++row) {
    const std::string& cells = rows_[row];
    for (size_t first = cells.find(kWall); first != std::string::npos;) {
      const size_t end = std::min(cells.find_first_not_of(kWall, first), cells.size());
      walls.push_back({.horizontal = Span(static_cast<int>(first), static_cast<int>(end) - 1),
                       .vertical = Span(row, row)});
      first = cells.find(kWall, end);
    }
  }
  return walls;
}

Point DrawFreePoint(const CellMap& map, const std::vector<Box>& boxes, Rng& rng) {
  std::vector<double> sizes(boxes.size());
  std::ranges::transform(boxes, sizes.begin(), [](const Box& box) {
    return std::max(box.x.length(), kSliver) * std::max(box.y.length(), kSliver);
  });
  const Box& box = boxes[rng.Weighted(sizes)];
  const Point point =
      Rounded({rng.Uniform(box.x.low, box.x.high), rng.Uniform(box.y.low, box.y.high)});
  // Rounding may carry a point onto the edge of a wall.
  return map.InWall(point) ? Centre(box) : point;
}

}  // namespace roam
