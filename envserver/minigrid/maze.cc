#include "envserver/minigrid/maze.h"

#include <string_view>

#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr size_t kLongestSide = 500;
constexpr std::string_view kArrows = ">v<^";

}  // namespace

absl::StatusOr<Maze> Maze::Parse(const std::vector<std::string>& rows) {
  if (rows.empty() || rows.size() > kLongestSide || rows[0].size() > kLongestSide) {
    return BadInput("expected a map with sides of 1 to ", kLongestSide, " cells");
  }
  Maze maze;
  maze.width_ = static_cast<int>(rows[0].size());
  maze.height_ = static_cast<int>(rows.size());
  int starts = 0;
  for (int y = 0; y < maze.height_; ++y) {
    if (rows[y].find_first_not_of("#.D>v<^") != std::string::npos) {
      return BadInput("row ", y + 1, " is ", Quoted(rows[y]),
                      "; expected only # (wall), . (floor), D (door) and >, v, < or ^ (the start)");
    }
    if (std::ssize(rows[y]) != maze.width_) {
      return BadInput("row ", y + 1, " has ", rows[y].size(), " cells; expected ", maze.width_,
                      ", as in the first");
    }
    for (int x = 0; x < maze.width_; ++x) {
      const char symbol = rows[y][x];
      maze.tiles_.push_back(symbol == '#'   ? Tile::kWall
                            : symbol == 'D' ? Tile::kClosedDoor
                                            : Tile::kFloor);
      if (const size_t heading = kArrows.find(symbol); heading != std::string_view::npos) {
        maze.start_ = {.x = x, .y = y};
        maze.start_heading_ = static_cast<int>(heading);
        ++starts;
      }
    }
  }
  if (starts != 1) return BadInput("expected one start, drawn as >, v, < or ^, got ", starts);
  return maze;
}

Tile Maze::At(Cell cell) const {
  const bool inside = 0 <= cell.x && cell.x < width_ && 0 <= cell.y && cell.y < height_;
  return inside ? tiles_[cell.y * width_ + cell.x] : Tile::kWall;
}

void Maze::Toggle(Cell cell) {
  const Tile tile = At(cell);
  if (tile != Tile::kOpenDoor && tile != Tile::kClosedDoor) return;
  tiles_[cell.y * width_ + cell.x] = tile == Tile::kOpenDoor ? Tile::kClosedDoor : Tile::kOpenDoor;
}

}  // namespace roam
