#pragma once

#include <cstdint>
#include <vector>

namespace roam {

// An image as convolutions read it: row-major, with the channel last.
struct ImageShape {
  int height = 0;
  int width = 0;
  int channels = 0;
  // Its numbers arrive as this many images one after another, which share the channels among them:
  // the frames of a stack, or the channels of an image that has those first.
  int planes = 1;

  // `sides` are a grey image's two, an image's three, or a stack's four with the frames first.
  static ImageShape From(const std::vector<int>& sides, bool channels_first);
  // The same, in the layout that the sides suggest.
  static ImageShape From(const std::vector<int>& sides) {
    return From(sides, LooksChannelsFirst(sides));
  }
  static bool LooksChannelsFirst(const std::vector<int>& sides);

  int64_t positions() const { return int64_t{height} * width; }
  int64_t size() const { return positions() * channels; }
  bool operator==(const ImageShape&) const = default;
};

// The shortest side that the entropy's encoder, and a default convolution, can take.
inline constexpr int kSmallestImageSide = 7;

}  // namespace roam
