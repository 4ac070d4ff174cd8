#include "core/base/env/image_shape.h"

#include <algorithm>
#include <span>

namespace roam {

ImageShape ImageShape::From(const std::vector<int>& sides, bool channels_first) {
  if (sides.size() == 2) return {.height = sides[0], .width = sides[1], .channels = 1};
  const int frames = sides.size() == 4 ? sides[0] : 1;
  const std::span<const int> last = std::span(sides).last(3);
  if (!channels_first) {
    return {.height = last[0], .width = last[1], .channels = frames * last[2], .planes = frames};
  }
  const int channels = frames * last[0];
  return {.height = last[1], .width = last[2], .channels = channels, .planes = channels};
}

// A grid with a channel for each kind of tile may have more channels than rows, but is square.
bool ImageShape::LooksChannelsFirst(const std::vector<int>& sides) {
  constexpr int kMostColours = 4;
  if (sides.size() < 3) return false;
  const std::span<const int> last = std::span(sides).last(3);
  return last[0] < std::min(last[1], last[2]) && (last[0] <= kMostColours || last[1] == last[2]);
}

}  // namespace roam
