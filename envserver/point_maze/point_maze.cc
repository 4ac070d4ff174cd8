#include "envserver/point_maze/point_maze.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "envserver/point_maze/layouts.h"

namespace roam {
namespace {

constexpr float kLongestMove = 0.95F;
constexpr int kMazeEpisodeSteps = 50;
constexpr int kMostSlides = 3;
constexpr double kMostBackOff = 0.01;
constexpr double kStartMargin = 0.05;
constexpr double kDrawnWall = 0.04;  // To either side of its line.

// (x, y), with the start at (0, 0) and y upwards.
using MazeCell = std::array<int, 2>;

class MazeWalls {
 public:
  explicit MazeWalls(const PointMazeLayout& layout) : layout_(layout) {
    for (size_t row = 0; row < layout.rows.size(); ++row) {
      const size_t column = layout.rows[row].find('S');
      if (column == std::string_view::npos) continue;
      top_left_ = {-static_cast<int>(column / 3), static_cast<int>(row / 2)};
    }
  }

  // `side` is -1 or 1.
  bool Blocks(MazeCell cell, int axis, int side) const {
    const int row = 2 * (top_left_[1] - cell[1]) + 1;
    const int column = 3 * (cell[0] - top_left_[0]);
    return axis == 0 ? layout_.rows[row][column + (side > 0 ? 3 : 0)] == '|'
                     : layout_.rows[row - side][column + 1] == '-';
  }

  Interval Extent(int axis) const {
    const double low = axis == 0 ? top_left_[0] - 0.5 : top_left_[1] + 0.5 - layout_.height();
    return {.low = low, .high = low + (axis == 0 ? layout_.width() : layout_.height())};
  }

  std::vector<Wall> Drawn() const {
    const auto around = [](double middle, double half) {
      return Interval{.low = middle - half - kDrawnWall, .high = middle + half + kDrawnWall};
    };
    std::vector<Wall> walls;
    for (int row = 0; row < std::ssize(layout_.rows); ++row) {
      const double y = Extent(1).high - 0.5 * row;
      for (int column = 0; column <= layout_.width(); ++column) {
        const double x = Extent(0).low + column;
        const std::string_view marks = layout_.rows[row].substr(size_t{3} * column);
        if (marks.starts_with('|')) walls.push_back({around(x, 0), around(y, 0.5)});
        if (marks.starts_with("+-")) walls.push_back({around(x + 0.5, 0.5), around(y, 0)});
      }
    }
    return walls;
  }

 private:
  const PointMazeLayout& layout_;
  MazeCell top_left_{};
};

// It keeps its cell apart from its place in that, so that no rounding can take it through a wall.
class PointMazeSimulation final : public Simulation {
 public:
  explicit PointMazeSimulation(const MazeWalls& walls) : walls_(walls) {}

  void Reset(const CmpDraw& /*draw*/, Rng& rng) override {
    cell_ = {};
    for (double& place : within_) place = rng.Uniform(kStartMargin - 0.5, 0.5 - kStartMargin);
  }

  StepOutcome Step(std::span<const float> action, Rng& rng) override {
    std::array<double, 2> move = {action[0], action[1]};
    for (int walls_met = 0; walls_met <= kMostSlides;) {
      const auto share_to_border = [&](int axis) {
        return move[axis] == 0 ? HUGE_VAL
                               : (std::copysign(0.5, move[axis]) - within_[axis]) / move[axis];
      };
      const int axis = share_to_border(0) <= share_to_border(1) ? 0 : 1;
      const double share = std::min(1.0, share_to_border(axis));
      const int side = move[axis] > 0 ? 1 : -1;
      for (const int i : {0, 1}) {
        within_[i] += share * move[i];
        move[i] *= 1 - share;
      }
      if (share == 1) break;
      if (walls_.Blocks(cell_, axis, side)) {
        within_[axis] = side * (0.5 - rng.Uniform(0, kMostBackOff));
        move[axis] = 0;
        ++walls_met;
      } else {
        cell_[axis] += side;
        within_[axis] = -0.5 * side;
      }
    }
    return {};
  }

  void Observe(std::span<float> observation, std::span<float> features) const override {
    constexpr double kInside = 0.5 - 1e-5;  // In float32 too.
    for (const int i : {0, 1}) {
      observation[i] = features[i] =
          static_cast<float>(cell_[i] + std::clamp(within_[i], -kInside, kInside));
    }
  }

 private:
  const MazeWalls& walls_;
  MazeCell cell_{};
  std::array<double, 2> within_{};
};

class PointMaze final : public Domain {
 public:
  explicit PointMaze(const PointMazeLayout& layout) : layout_(layout), walls_(layout) {}

  EnvSpec Describe() const override {
    const auto axis = [&](int feature, int bins_per_cell) {
      return HeatmapAxis{
          .feature = feature,
          .range = walls_.Extent(feature),
          .bins = bins_per_cell * (feature == 0 ? layout_.width() : layout_.height())};
    };
    const auto corner = [&](double Interval::* end) {
      return std::vector{static_cast<float>(walls_.Extent(0).*end),
                         static_cast<float>(walls_.Extent(1).*end)};
    };
    constexpr int kHeatmapBins = 3;
    const int fine = layout_.bins_per_cell;
    EnvSpec spec;
    spec.observation = Space::Box(corner(&Interval::low), corner(&Interval::high));
    spec.action = Space::Cube(2, kLongestMove);
    spec.features = {"x", "y"};
    spec.cmps = {{.name = layout_.name, .walls = walls_.Drawn()}};
    spec.heatmap = {.horizontal = axis(0, kHeatmapBins), .vertical = axis(1, kHeatmapBins)};
    spec.coverage = {.horizontal = axis(0, fine),
                     .vertical = axis(1, fine),
                     .bins_within = layout_.area * fine * fine};
    spec.evaluation = {.episodes = 100,
                       .group_size = 20,
                       .horizon = kMazeEpisodeSteps,
                       .k = 30,
                       .features = {0, 1}};
    return spec;
  }

  std::unique_ptr<Simulation> NewSimulation(const std::string& /*task*/) const override {
    return std::make_unique<PointMazeSimulation>(walls_);
  }

 private:
  const PointMazeLayout& layout_;
  MazeWalls walls_;
};

}  // namespace

std::unique_ptr<Domain> ReadPointMaze(Settings env) {
  const std::vector<PointMazeLayout>& layouts = PointMazeLayouts();
  std::vector<std::string> names(layouts.size());
  std::ranges::transform(layouts, names.begin(), &PointMazeLayout::name);
  const std::string name = env.Choice("maze", "large", names);
  return std::make_unique<PointMaze>(*std::ranges::find(layouts, name, &PointMazeLayout::name));
}

}  // namespace roam
