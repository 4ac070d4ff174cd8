#pragma once

#include <utility>
#include <vector>

namespace roam {

// What observations or actions look like. Values of any space travel as float32: a box as its
// elements in row-major order, a discrete value as its index.
struct Space {
  int choices = 0;         // Positive for a discrete space, whose other fields are empty.
  std::vector<int> shape;  // Of a box: {n} for a vector, and two to four sides for an image.
  std::vector<float> low;  // Of a box, per element; infinite where unbounded.
  std::vector<float> high;
  bool indices = false;  // Of a box of actions: each element is a choice from 0 to its upper bound.
  // Of a box of observations: what has been subtracted from each element, bounds included, so that
  // float32 can hold it. Empty for nothing.
  std::vector<double> origin = {};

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
  bool image() const { return 2 <= shape.size() && shape.size() <= 4; }
  // The number of choices for each element of a value. Empty if those are real numbers.
  std::vector<int> Branches() const {
    if (discrete()) return {choices};
    std::vector<int> branches;
    for (size_t i = 0; indices && i < high.size(); ++i) {
      branches.push_back(static_cast<int>(high[i]) + 1);
    }
    return branches;
  }
  bool continuous() const { return !discrete() && !indices; }
  // Floats per value.
  int width() const { return discrete() ? 1 : static_cast<int>(low.size()); }

  bool operator==(const Space&) const = default;
};

}  // namespace roam
