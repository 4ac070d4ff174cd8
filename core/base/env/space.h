#pragma once

#include <utility>
#include <vector>

namespace roam {

// What observations or actions look like. Values of any space travel as float32: a box as its
// elements in row-major order, a discrete value as its index.
struct Space {
  int choices = 0;         // Positive for a discrete space, whose other fields are empty.
  std::vector<int> shape;  // Of a box: {n} for a vector, {height, width, channels} for an image.
  std::vector<float> low;  // Of a box, per element; infinite where unbounded.
  std::vector<float> high;

  static Space Discrete(int choices) {
    Space space;
    space.choices = choices;
    return space;
  }
  static Space Box(std::vector<float> low, std::vector<float> high) {
    const int size = static_cast<int>(low.size());
    return {.shape = {size}, .low = std::move(low), .high = std::move(high)};
  }
  static Space Cube(int size, float bound) {
    return Box(std::vector(size, -bound), std::vector(size, bound));
  }

  bool discrete() const { return choices > 0; }
  bool image() const { return shape.size() == 3; }
  // Floats per value.
  int width() const { return discrete() ? 1 : static_cast<int>(low.size()); }

  bool operator==(const Space&) const = default;
};

}  // namespace roam
