#pragma once

#include <span>
#include <vector>

#include "core/base/env/spec.h"
#include "core/base/image/canvas.h"

namespace roam {

// One episode's path on the axes of a heatmap, between the walls of its CMP.
class TopDownView {
 public:
  TopDownView(const HeatmapSpec& grid, const std::vector<Wall>& walls, int size);

  // `continues` is false for the first state after a reset.
  void Visit(std::span<const float> features, bool continues);

  Picture Draw() const;

 private:
  struct Place {
    Pixel pixel;
    bool continues;
  };

  Pixel Locate(double horizontal, double vertical) const;

  HeatmapSpec grid_;
  std::vector<Wall> walls_;
  int size_;
  std::vector<Place> path_;
};

}  // namespace roam
