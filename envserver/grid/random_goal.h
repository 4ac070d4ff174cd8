#pragma once

#include "envserver/grid/cell_map.h"

namespace roam {

inline constexpr int kRandomGoals = 50;

// The free point that the thesis authors' code draws as goal `number` on this map, which must have
// a free cell.
Point RandomGoal(const CellMap& map, int number);

}  // namespace roam
