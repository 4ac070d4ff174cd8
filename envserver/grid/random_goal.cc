#include "envserver/grid/random_goal.h"

#include <random>

namespace roam {
namespace {

constexpr int kMaxDraws = 10'000;

// In [-1, 1), as NumPy's RandomState makes it from two outputs.
double Coordinate(std::mt19937& generator) {
  const auto high = static_cast<double>(generator() >> 5U);
  const auto low = static_cast<double>(generator() >> 6U);
  return 2 * ((high * 0x1p26 + low) * 0x1p-53) - 1;
}

}  // namespace

Point RandomGoal(const CellMap& map, int number) {
  std::mt19937 generator(number);
  for (int draw = 0; draw < kMaxDraws; ++draw) {
    const double x = Coordinate(generator);
    const Point point = {x, Coordinate(generator)};
    if (!map.InWall(point)) return point;
  }
  // The map is nearly all wall. This has the same distribution.
  constexpr Interval kSide = {.low = -1, .high = 1};
  Rng rng(number);
  return DrawFreePoint(map, map.FreeParts({.x = kSide, .y = kSide}), rng);
}

}  // namespace roam
