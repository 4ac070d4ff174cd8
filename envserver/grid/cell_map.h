#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/env/spec.h"
#include "core/base/random.h"
#include "envserver/grid/point.h"

namespace roam {

struct Box {
  Interval x;
  Interval y;
};

// A maze of square cells over [-1, 1]^2, with rows along x. Cells are closed sets.
class CellMap {
 public:
  // Rows of '#' (wall), '.' (free) and 'S' (start). The longer side spans the square, and wall
  // fills what the shorter leaves. InvalidArgument names the row of any fault.
  static absl::StatusOr<CellMap> Parse(std::vector<std::string> rows);

  double cell_size() const { return 2.0 / side_; }
  bool InWall(Point point) const;

  // The cells marked 'S'.
  std::vector<Box> StartCells() const;
  // What the walls leave of `box`, cell by cell.
  std::vector<Box> FreeParts(const Box& box) const;
  // For drawing, with y horizontal and x vertical.
  std::vector<Wall> Walls() const;

 private:
  explicit CellMap(std::vector<std::string> rows);
  Interval Span(int first, int last) const;

  std::vector<std::string> rows_;
  int side_;
};

// A point drawn uniformly from `boxes`, which are free and do not overlap.
Point DrawFreePoint(const CellMap& map, const std::vector<Box>& boxes, Rng& rng);

}  // namespace roam
