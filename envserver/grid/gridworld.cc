#include "envserver/grid/gridworld.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "envserver/domain/tasks.h"
#include "envserver/grid/point.h"

namespace roam {
namespace {

constexpr float kHalfSide = 6;
constexpr float kMaxStep = 0.2F;
constexpr Interval kStartRange = {.low = -6, .high = -4};
// Two walls cross at the origin, and each has a hallway on either side of it.
constexpr double kWallHalfWidth = 1.25;
constexpr Interval kHallway = {.low = 2.5, .high = 3.5};
constexpr int kMaxCopies = 1000;

std::map<std::string, Point> Goals() {
  return {{"goal-1", {5, 5}}, {"goal-2", {2, 5}}, {"goal-3", {5, 2}}};
}

bool InWall(float across, float along) {
  return std::abs(across) <= kWallHalfWidth &&
         (std::abs(along) <= kHallway.low || std::abs(along) >= kHallway.high);
}

bool Blocked(float x, float y) {
  return std::abs(x) >= kHalfSide || std::abs(y) >= kHalfSide || InWall(x, y) || InWall(y, x);
}

std::vector<Wall> Walls() {
  const Interval across = {.low = -kWallHalfWidth, .high = kWallHalfWidth};
  std::vector<Wall> walls;
  for (const Interval along : {Interval{.low = -kHalfSide, .high = -kHallway.high},
                               Interval{.low = -kHallway.low, .high = kHallway.low},
                               Interval{.low = kHallway.high, .high = kHalfSide}}) {
    walls.push_back({.horizontal = across, .vertical = along});
    walls.push_back({.horizontal = along, .vertical = across});
  }
  return walls;
}

class GridWorldSimulation final : public Simulation {
 public:
  GridWorldSimulation(int width, std::optional<Point> goal) : position_(width), goal_(goal) {}

  void Reset(const CmpDraw& /*draw*/, Rng& rng) override {
    for (float& value : position_)
      value = static_cast<float>(rng.Uniform(kStartRange.low, kStartRange.high));
  }

  // Each copy accepts or refuses its own move: refusing them together would freeze a hundred.
  StepOutcome Step(std::span<const float> action, Rng& /*rng*/) override {
    for (size_t i = 0; i < position_.size(); i += 2) {
      const float x = position_[i] + action[i];
      const float y = position_[i + 1] + action[i + 1];
      if (Blocked(x, y)) continue;
      position_[i] = x;
      position_[i + 1] = y;
    }
    return OutcomeOf(goal_ && InGoal({position_[0], position_[1]}, *goal_));
  }

  void Observe(std::span<float> observation, std::span<float> features) const override {
    std::ranges::copy(position_, observation.begin());
    std::ranges::copy(position_, features.begin());
  }

 private:
  std::vector<float> position_;
  std::optional<Point> goal_;  // For the first copy.
};

class GridWorld final : public Domain {
 public:
  explicit GridWorld(int copies) : width_(2 * copies) {}

  EnvSpec Describe() const override {
    EnvSpec spec;
    spec.observation = Space::Cube(width_, kHalfSide);
    spec.action = Space::Cube(width_, kMaxStep);
    for (int i = 0; i < width_; ++i) {
      spec.features.push_back(
          absl::StrCat(i % 2 == 0 ? "x" : "y", width_ > 2 ? absl::StrCat(i / 2) : ""));
    }
    spec.cmps = {{.name = "gridworld", .walls = Walls()}};
    const Interval side = {.low = -kHalfSide, .high = kHalfSide};
    spec.heatmap = {.horizontal = {.feature = 0, .range = side, .bins = 20},
                    .vertical = {.feature = 1, .range = side, .bins = 20}};
    spec.evaluation = {.episodes = 100,
                       .group_size = 20,
                       .horizon = 1200,
                       .k = 50,
                       .features = std::vector<int>(width_)};
    std::iota(spec.evaluation.features.begin(), spec.evaluation.features.end(), 0);
    for (const auto& [name, centre] : Goals()) spec.tasks.push_back(name);
    return spec;
  }

  std::unique_ptr<Simulation> NewSimulation(const std::string& task) const override {
    return std::make_unique<GridWorldSimulation>(
        width_, task.empty() ? std::nullopt : std::optional(Goals().at(task)));
  }

 private:
  int width_;
};

}  // namespace

std::unique_ptr<Domain> ReadGridWorld(Settings env) {
  return std::make_unique<GridWorld>(env.Integer("copies", 1, Between(1, kMaxCopies)));
}

}  // namespace roam
