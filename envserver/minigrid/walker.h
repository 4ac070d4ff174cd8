#pragma once

#include <array>

#include "envserver/minigrid/maze.h"

namespace roam {

inline constexpr int kViewSide = 7;

// What the agent sees, by column from its left, then by row from the farthest. It stands in the
// middle of the nearest row.
using View = std::array<std::array<Tile, kViewSide>, kViewSide>;

// An agent in a maze, by the rules of MiniGrid.
class Walker {
 public:
  enum class Action : uint8_t { kLeft, kRight, kMove, kPickUp, kDrop, kToggle, kDone, kCount };

  Walker() = default;
  // A `reversed` agent moves to, and toggles, the cell behind it.
  Walker(const Maze& maze, bool reversed)
      : maze_(maze), reversed_(reversed), position_(maze.start()), heading_(maze.start_heading()) {}

  const Maze& maze() const { return maze_; }
  Cell position() const { return position_; }
  int heading() const { return heading_; }
  Cell Forward() const;

  void PlaceGoal(Cell cell) { maze_.PlaceGoal(cell); }
  void Act(Action action);

  View Look() const;
  Cell CellInView(int column, int row) const;

 private:
  Maze maze_;
  bool reversed_ = false;
  Cell position_;
  int heading_ = 0;
};

}  // namespace roam
