#pragma once

#include <array>
#include <cmath>

namespace roam {

// (x, y). In a slope grid's pictures x points down (south) and y right (east).
using Point = std::array<double, 2>;

// Positions are kept to float32, so that the agent observes exactly where it is.
inline Point Rounded(Point point) {
  return {static_cast<float>(point[0]), static_cast<float>(point[1])};
}

// Whether `position` is in the goal around `centre`, which has the same radius in every grid.
inline bool InGoal(Point position, Point centre) {
  return std::hypot(position[0] - centre[0], position[1] - centre[1]) <= 0.1;
}

inline double Sign(double value) {
  return static_cast<int>(value > 0) - static_cast<int>(value < 0);
}

}  // namespace roam
