#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace roam {

// A column and a row, from the top left; or a step between two cells.
struct Cell {
  int x = 0;
  int y = 0;

  Cell operator+(Cell other) const { return {.x = x + other.x, .y = y + other.y}; }
  Cell operator*(int factor) const { return {.x = x * factor, .y = y * factor}; }
  // Of a step: a quarter turn clockwise.
  Cell ToTheRight() const { return {.x = -y, .y = x}; }
};

enum class Tile : uint8_t { kUnseen, kFloor, kWall, kOpenDoor, kClosedDoor, kGoal };

// Whether the agent can enter it, and see through it.
constexpr bool IsOpen(Tile tile) {
  return tile == Tile::kFloor || tile == Tile::kOpenDoor || tile == Tile::kGoal;
}

// A rectangle of tiles, with wall all around it.
class Maze {
 public:
  // Rows of '#' (wall), '.' (floor), 'D' (closed door) and one of ">v<^" (the start, and the way
  // that the agent faces). InvalidArgument names the row of any fault.
  static absl::StatusOr<Maze> Parse(const std::vector<std::string>& rows);

  int width() const { return width_; }
  int height() const { return height_; }
  Cell start() const { return start_; }
  // 0 to 3: east, south, west, north.
  int start_heading() const { return start_heading_; }

  Tile At(Cell cell) const;
  // Opens or closes a door, and leaves any other tile alone.
  void Toggle(Cell cell);
  // `cell` must be floor.
  void PlaceGoal(Cell cell) { tiles_[cell.y * width_ + cell.x] = Tile::kGoal; }

 private:
  int width_ = 0;
  int height_ = 0;
  Cell start_;
  int start_heading_ = 0;
  std::vector<Tile> tiles_;
};

}  // namespace roam
