#pragma once

#include <cstdint>
#include <vector>

namespace roam {

struct Picture {
  int width = 0;
  int height = 0;
  std::vector<uint8_t> pixels;  // [height, width, 3]: red, green and blue, from the top left.

  bool operator==(const Picture&) const = default;
};

}  // namespace roam
