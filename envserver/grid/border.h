#pragma once

#include <cmath>

#include "envserver/grid/point.h"

namespace roam {

inline bool InsideSquare(Point point) { return std::abs(point[0]) < 1 && std::abs(point[1]) < 1; }

// Where a move that would leave the square (-1, 1)^2 ends. The overshoot makes a quarter turn: what
// was left to travel along the border goes inward, and the depth beyond it goes along it.
Point DeflectAtBorder(Point from, Point move);

}  // namespace roam
