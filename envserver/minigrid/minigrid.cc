#include "envserver/minigrid/minigrid.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "envserver/domain/cmp_class.h"
#include "envserver/domain/evaluation_settings.h"
#include "envserver/domain/tasks.h"
#include "envserver/minigrid/painter.h"
#include "envserver/minigrid/thesis_mazes.h"
#include "envserver/minigrid/walker.h"

namespace roam {
namespace {

// The minigrid package's object, colour and state, in the order of Tile.
constexpr std::array<std::array<float, 3>, 6> kCodes = {
    {{0, 0, 0}, {1, 0, 0}, {2, 5, 0}, {4, 4, 0}, {4, 4, 1}, {8, 1, 0}}};
constexpr float kLargestCode = 10;
constexpr int kImageSize = kViewSide * kViewSide * 3;

struct Goal {
  int cmp = -1;  // Negative for no goal.
  Cell cell;
};

class MiniGridSimulation final : public Simulation {
 public:
  MiniGridSimulation(const std::vector<Walker>& starts, Goal goal) : starts_(starts), goal_(goal) {}

  void Reset(const CmpDraw& draw, Rng& /*rng*/) override {
    walker_ = starts_[draw.cmp];
    has_goal_ = draw.cmp == goal_.cmp;
    if (has_goal_) walker_.PlaceGoal(goal_.cell);
    steps_ = 0;
  }

  StepOutcome Step(std::span<const float> action, Rng& /*rng*/) override {
    walker_.Act(static_cast<Walker::Action>(action[0]));
    if (!has_goal_) return {};
    // The minigrid package's reward, and its time limit, which keeps that reward positive.
    const Maze& maze = walker_.maze();
    const int limit = 10 * maze.width() * maze.height();
    ++steps_;
    if (maze.At(walker_.position()) == Tile::kGoal) {
      return {.ending = Ending::kTerminated,
              .reward = static_cast<float>(1 - 0.9 * steps_ / limit)};
    }
    return {.ending = steps_ < limit ? Ending::kNone : Ending::kTruncated};
  }

  void Observe(std::span<float> observation, std::span<float> features) const override {
    auto next = observation.begin();
    for (const auto& column : walker_.Look()) {
      for (const Tile tile : column)
        next = std::ranges::copy(kCodes[static_cast<size_t>(tile)], next).out;
    }
    features[0] = static_cast<float>(walker_.position().x);
    features[1] = static_cast<float>(walker_.position().y);
    features[2] = static_cast<float>(walker_.heading());
    std::ranges::copy(observation, features.last(kImageSize).begin());
  }

  Picture Render(int size) override { return PaintFromAbove(walker_, size); }

 private:
  const std::vector<Walker>& starts_;
  Goal goal_;
  Walker walker_;
  bool has_goal_ = false;
  int steps_ = 0;
};

Interval Cells(int first, int last) { return {.low = first - 0.5, .high = last + 0.5}; }

// Each run of wall along a row, within a square of `side` cells.
std::vector<Wall> WallsOf(const Maze& maze, int side) {
  std::vector<Wall> walls;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const int first = x;
      while (x < side && maze.At({.x = x, .y = y}) == Tile::kWall) ++x;
      if (x > first) walls.push_back({.horizontal = Cells(first, x - 1), .vertical = Cells(y, y)});
    }
  }
  return walls;
}

class MiniGrid final : public Domain {
 public:
  MiniGrid(std::vector<CmpSpec> cmps, std::vector<Walker> starts,
           std::vector<std::vector<Cell>> goal_cells, EvaluationSpec evaluation)
      : cmps_(std::move(cmps)),
        starts_(std::move(starts)),
        goal_cells_(std::move(goal_cells)),
        evaluation_(std::move(evaluation)) {
    for (int cmp = 0; cmp < std::ssize(cmps_); ++cmp) {
      const int count = static_cast<int>(goal_cells_[cmp].size());
      if (count > 0) goals_.Add(cmp, cmps_[cmp].name, count);
    }
  }

  EnvSpec Describe() const override {
    EnvSpec spec;
    spec.observation = {.shape = {kViewSide, kViewSide, 3},
                        .low = std::vector(kImageSize, 0.0F),
                        .high = std::vector(kImageSize, kLargestCode)};
    spec.action = Space::Discrete(static_cast<int>(Walker::Action::kCount));
    spec.features = {"x", "y", "heading"};
    spec.evaluation = evaluation_;
    for (int i = 0; i < kImageSize; ++i) {
      spec.evaluation.features.push_back(spec.feature_width());
      spec.features.push_back(absl::StrCat("view", i));
    }
    int side = 0;
    for (const Walker& start : starts_)
      side = std::max({side, start.maze().width(), start.maze().height()});
    spec.cmps = cmps_;
    for (size_t i = 0; i < cmps_.size(); ++i) spec.cmps[i].walls = WallsOf(starts_[i].maze(), side);
    spec.heatmap = {.horizontal = {.feature = 0, .range = Cells(0, side - 1), .bins = side},
                    .vertical = {.feature = 1, .range = Cells(0, side - 1), .bins = side},
                    .vertical_points_down = true};
    spec.tasks = goals_.Names();
    spec.can_render = true;
    return spec;
  }

  std::unique_ptr<Simulation> NewSimulation(const std::string& task) const override {
    Goal goal;
    if (const std::optional<EntryGoals::Goal> found = goals_.Find(task))
      goal = {.cmp = found->entry, .cell = goal_cells_[found->entry][found->number]};
    return std::make_unique<MiniGridSimulation>(starts_, goal);
  }

 private:
  std::vector<CmpSpec> cmps_;
  std::vector<Walker> starts_;                 // By CMP.
  std::vector<std::vector<Cell>> goal_cells_;  // By CMP.
  EntryGoals goals_;
  EvaluationSpec evaluation_;
};

}  // namespace

std::unique_ptr<Domain> ReadMiniGrid(Settings env) {
  std::vector<Walker> starts;
  std::vector<std::vector<Cell>> goal_cells;
  const auto read_entry = [&](Settings entry, CmpSpec& /*cmp*/) {
    const std::vector<std::string> rows = entry.Lines("map", {});
    goal_cells.push_back(ThesisGoals(rows));
    const absl::StatusOr<Maze> maze = Maze::Parse(rows);
    if (!maze.ok()) entry.Reject("map", maze.status().message());
    starts.emplace_back(maze.value_or(Maze()), entry.Flag("reversed", false));
  };
  static const std::string kThesisCmps = ThesisCmps();
  CmpClass read = ReadCmpClass(env, read_entry, kThesisCmps);
  return std::make_unique<MiniGrid>(std::move(read.cmps), std::move(starts), std::move(goal_cells),
                                    ReadEvaluationSizes(env, {.episodes = 200,
                                                              .group_size = 5,
                                                              .horizon = 150,
                                                              .k = 50,
                                                              .features = {},
                                                              .estimator = Estimator::kEncoder}));
}

}  // namespace roam
