#include "envserver/minigrid/painter.h"

#include <algorithm>

#include "core/base/image/canvas.h"

namespace roam {
namespace {

constexpr int kFloorColour = Rgb(30, 30, 44);
constexpr int kSeenColour = Rgb(74, 80, 110);
constexpr int kDoorColour = Rgb(240, 200, 40);
constexpr int kGoalColour = Rgb(60, 200, 90);
constexpr int kAgentColour = Rgb(240, 80, 70);

}  // namespace

Picture PaintFromAbove(const Walker& walker, int size) {
  const Maze& maze = walker.maze();
  const int side = std::max(1, size / std::max(maze.width(), maze.height()));
  Canvas canvas(side * maze.width(), side * maze.height());
  const auto paint = [&](Cell cell, int floor_colour) {
    const auto fill = [&](int inset, int colour) {
      canvas.Fill(cell.x * side + inset, cell.y * side + inset, (cell.x + 1) * side - inset,
                  (cell.y + 1) * side - inset, colour);
    };
    const Tile tile = maze.At(cell);
    fill(0, tile == Tile::kWall ? kWallColour : tile == Tile::kFloor ? floor_colour : kDoorColour);
    if (tile == Tile::kGoal) fill(0, kGoalColour);
    if (tile == Tile::kOpenDoor) fill(side / 8, floor_colour);
  };
  for (int y = 0; y < maze.height(); ++y) {
    for (int x = 0; x < maze.width(); ++x) paint({.x = x, .y = y}, kFloorColour);
  }
  const View view = walker.Look();
  for (int column = 0; column < kViewSide; ++column) {
    for (int row = 0; row < kViewSide; ++row) {
      if (view[column][row] != Tile::kUnseen) paint(walker.CellInView(column, row), kSeenColour);
    }
  }

  const auto corner = [&](int ahead, int right) {
    const Cell offset =
        (walker.Forward() * ahead + walker.Forward().ToTheRight() * right) * (side / 3);
    const Cell place = walker.position() * side + offset;
    return Pixel{.x = place.x + side / 2, .y = place.y + side / 2};
  };
  canvas.Triangle({corner(1, 0), corner(-1, 1), corner(-1, -1)}, kAgentColour);
  return canvas.ToPicture();
}

}  // namespace roam
