#include "study/render/top_down.h"

#include <algorithm>
#include <cmath>

namespace roam {
namespace {

constexpr int kFloorColour = Rgb(30, 30, 44);
constexpr int kOldPathColour = Rgb(59, 82, 139);
constexpr int kNewPathColour = Rgb(94, 201, 98);
constexpr int kAgentColour = Rgb(253, 231, 37);
constexpr size_t kNewSteps = 20;

}  // namespace

TopDownView::TopDownView(const HeatmapSpec& grid, const std::vector<Wall>& walls, int size)
    : grid_(grid), walls_(walls), size_(size) {}

Pixel TopDownView::Locate(double horizontal, double vertical) const {
  const auto along = [&](const HeatmapAxis& axis, double value) {
    return static_cast<int>(
        std::lround(size_ * std::clamp((value - axis.range.low) / axis.range.length(), 0.0, 1.0)));
  };
  const int y = along(grid_.vertical, vertical);
  return {.x = along(grid_.horizontal, horizontal),
          .y = grid_.vertical_points_down ? y : size_ - y};
}

void TopDownView::Visit(std::span<const float> features, bool continues) {
  path_.push_back(
      {.pixel = Locate(features[grid_.horizontal.feature], features[grid_.vertical.feature]),
       .continues = continues});
}

Picture TopDownView::Draw() const {
  Canvas canvas(size_, size_);
  canvas.Fill(0, 0, size_, size_, kFloorColour);
  for (const auto& [horizontal, vertical] : walls_) {
    const Pixel from = Locate(horizontal.low, vertical.low);
    const Pixel to = Locate(horizontal.high, vertical.high);
    canvas.Fill(from.x, from.y, to.x, to.y, kWallColour);
  }
  for (size_t i = 1; i < path_.size(); ++i) {
    if (!path_[i].continues) continue;
    canvas.Line(path_[i - 1].pixel, path_[i].pixel,
                i + kNewSteps < path_.size() ? kOldPathColour : kNewPathColour);
  }
  if (!path_.empty()) canvas.Disc(path_.back().pixel, std::max(3, size_ / 30), kAgentColour);
  return canvas.ToPicture();
}

}  // namespace roam
