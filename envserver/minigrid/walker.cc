#include "envserver/minigrid/walker.h"

namespace roam {
namespace {

constexpr int kLast = kViewSide - 1;
constexpr int kMiddle = kViewSide / 2;
constexpr std::array<Cell, 4> kHeadings = {
    {{.x = 1, .y = 0}, {.x = 0, .y = 1}, {.x = -1, .y = 0}, {.x = 0, .y = -1}}};

}  // namespace

Cell Walker::Forward() const { return kHeadings[heading_]; }

void Walker::Act(Action action) {
  const Cell target = position_ + Forward() * (reversed_ ? -1 : 1);
  if (action == Action::kLeft) heading_ = (heading_ + 3) % 4;
  if (action == Action::kRight) heading_ = (heading_ + 1) % 4;
  if (action == Action::kMove && IsOpen(maze_.At(target))) position_ = target;
  if (action == Action::kToggle) maze_.Toggle(target);
}

Cell Walker::CellInView(int column, int row) const {
  return position_ + Forward() * (kLast - row) + Forward().ToTheRight() * (column - kMiddle);
}

// Light spreads from the agent row by row: rightward, then leftward, and on to the next row.
View Walker::Look() const {
  View view{};
  view[kMiddle][kLast] = Tile::kFloor;
  const auto reveal = [&](int column, int row) {
    if (row >= 0 && view[column][row] == Tile::kUnseen)
      view[column][row] = maze_.At(CellInView(column, row));
  };
  const auto shine = [&](int column, int row, int next_column) {
    if (!IsOpen(view[column][row])) return;
    reveal(next_column, row);
    reveal(next_column, row - 1);
    reveal(column, row - 1);
  };
  for (int row = kLast; row >= 0; --row) {
    for (int column = 0; column < kLast; ++column) shine(column, row, column + 1);
    for (int column = kLast; column > 0; --column) shine(column, row, column - 1);
  }
  return view;
}

}  // namespace roam
