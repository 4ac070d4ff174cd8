#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace roam {

// Unit cells, three characters wide and two rows high. "--" and "|" are walls of no thickness, S is
// the start, and ## is no part of the maze.
struct PointMazeLayout {
  int width() const { return static_cast<int>(rows[0].size()) / 3; }
  int height() const { return static_cast<int>(rows.size()) / 2; }

  std::string name;
  int bins_per_cell = 0;  // Along a side, for coverage.
  int area = 0;           // The cells that walls enclose, sealed ones too.
  std::vector<std::string_view> rows;
};

const std::vector<PointMazeLayout>& PointMazeLayouts();

}  // namespace roam
