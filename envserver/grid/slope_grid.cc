#include "envserver/grid/slope_grid.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "absl/strings/str_cat.h"
#include "envserver/domain/cmp_class.h"
#include "envserver/domain/tasks.h"
#include "envserver/grid/border.h"
#include "envserver/grid/cell_map.h"
#include "envserver/grid/random_goal.h"

namespace roam {
namespace {

constexpr double kThesisMaxStep = 0.2;
constexpr Interval kSide = {.low = -1, .high = 1};
constexpr Interval kThesisStart = {.low = -1, .high = -0.5};
constexpr size_t kStrength = 0;
constexpr size_t kDirection = 1;

std::vector<std::string> FourRooms() {
  return {"....##....", "....##....", "..........", "....##....", "##.####.##",
          "##.####.##", "....##....", "..........", "....##....", "....##...."};
}

struct Layout {
  CellMap map;
  std::vector<Box> starts;
};

// What one entry of `cmps` holds besides its parameters.
struct Terrain {
  std::shared_ptr<const Layout> layout;  // One for all entries without a map of their own.
  double slope_noise = 0;
  bool slope_everywhere = true;
};

struct Goal {
  const Terrain* terrain = nullptr;  // Null for no goal.
  Point centre{};
};

// A unit vector for a compass bearing: 0 is north (-x) and 90 east (+y).
Point Heading(double degrees) {
  const double radians = degrees * std::numbers::pi / 180;
  const auto exact_zero = [](double value) { return std::abs(value) < 1e-12 ? 0 : value; };
  return {exact_zero(-std::cos(radians)), exact_zero(std::sin(radians))};
}

class SlopeGridSimulation final : public Simulation {
 public:
  SlopeGridSimulation(const std::vector<const Terrain*>& terrains, double max_step, Goal goal)
      : terrains_(terrains), max_bounce_(max_step / 2), goal_(goal) {}

  void Reset(const CmpDraw& draw, Rng& rng) override {
    terrain_ = terrains_[draw.cmp];
    strength_ = draw.parameters[kStrength];
    downhill_ = Heading(draw.parameters[kDirection]);
    position_ = DrawFreePoint(terrain_->layout->map, terrain_->layout->starts, rng);
  }

  StepOutcome Step(std::span<const float> action, Rng& rng) override {
    Point move = {action[0], action[1]};
    if (strength_ > 0 && (terrain_->slope_everywhere || position_[0] <= 0)) {
      const double push = rng.TruncatedNormal(strength_, terrain_->slope_noise, 0, 2 * strength_);
      move = {move[0] + push * downhill_[0], move[1] + push * downhill_[1]};
    }
    Point target = {position_[0] + move[0], position_[1] + move[1]};
    if (!InsideSquare(target)) target = DeflectAtBorder(position_, move);
    target = Rounded(target);
    position_ = terrain_->layout->map.InWall(target) ? Bounce(move, rng) : target;
    return OutcomeOf(terrain_ == goal_.terrain && InGoal(position_, goal_.centre));
  }

  void Observe(std::span<float> observation, std::span<float> features) const override {
    for (size_t i = 0; i < 2; ++i) observation[i] = features[i] = static_cast<float>(position_[i]);
  }

 private:
  Point Bounce(Point move, Rng& rng) const {
    const Point back = Rounded({position_[0] - Sign(move[0]) * rng.Uniform(0, max_bounce_),
                                position_[1] - Sign(move[1]) * rng.Uniform(0, max_bounce_)});
    return InsideSquare(back) && !terrain_->layout->map.InWall(back) ? back : position_;
  }

  const std::vector<const Terrain*>& terrains_;
  double max_bounce_;
  Goal goal_;
  const Terrain* terrain_ = nullptr;
  double strength_ = 0;
  Point downhill_{};
  Point position_{};
};

std::shared_ptr<const Layout> MakeLayout(Settings settings, std::vector<std::string> rows,
                                         const Box& start_box) {
  absl::StatusOr<CellMap> map = CellMap::Parse(std::move(rows));
  if (!map.ok()) {
    settings.Reject("map", map.status().message());
    map = CellMap::Parse({"."});
  }
  Layout layout{.map = *std::move(map), .starts = {}};
  layout.starts = layout.map.StartCells();
  if (layout.starts.empty()) layout.starts = layout.map.FreeParts(start_box);
  return std::make_shared<const Layout>(std::move(layout));
}

Interval ReadDirection(Settings slope) {
  if (!slope.HasWord("direction")) {
    return slope.Range("direction", {.low = 180, .high = 180}, Between(-360, 720));
  }
  const double degrees =
      45 * slope.Option<int>("direction", {"north", "north-east", "east", "south-east", "south",
                                           "south-west", "west", "north-west"});
  return {.low = degrees, .high = degrees};
}

class SlopeGrid final : public Domain {
 public:
  explicit SlopeGrid(Settings env) {
    std::vector<std::string> shared_rows = env.Lines("map", FourRooms());
    Settings start = env.Section("start");
    const Box start_box{.x = start.Range("x", kThesisStart, Between(-1, 1)),
                        .y = start.Range("y", kThesisStart, Between(-1, 1))};
    const auto shared = MakeLayout(env, std::move(shared_rows), start_box);
    double smallest_cell = kThesisMaxStep;

    class_ = ReadCmpClass(env, [&](Settings entry, CmpSpec& cmp) {
      std::vector<std::string> rows = entry.Lines("map", {});
      Terrain terrain{.layout =
                          rows.empty() ? shared : MakeLayout(entry, std::move(rows), start_box)};
      if (terrain.layout->starts.empty()) {
        const std::string problem = absl::StrCat(
            "the start of CMP '", cmp.name, "', x in [", start_box.x.low, ", ", start_box.x.high,
            "] and y in [", start_box.y.low, ", ", start_box.y.high,
            "], is inside a wall; expected free cells there, or cells marked 'S' in the map");
        const bool start_given = env.Has("start");
        (entry.Has("map") && !start_given ? entry : env)
            .Reject(start_given ? "start" : "map", problem);
      }
      Settings slope = entry.Section("slope");
      cmp.parameters = {{.name = "strength", .range = slope.Range("strength", {}, Between(0, 1))},
                        {.name = "direction", .range = ReadDirection(slope)}};
      terrain.slope_noise = slope.Number("noise", 0.01, Between(0, 1));
      terrain.slope_everywhere =
          slope.Choice("region", "everywhere", {"everywhere", "upper-half"}) == "everywhere";
      smallest_cell = std::min(smallest_cell, terrain.layout->map.cell_size());
      goals_.Add(static_cast<int>(terrains_.size()), cmp.name, kRandomGoals);
      terrains_.push_back(std::move(terrain));
    });
    for (const int entry : class_.entries) terrain_of_cmp_.push_back(&terrains_[entry]);

    // Only a move's end point is tested, so a longer step would jump walls.
    max_step_ = env.Number("max_step", smallest_cell, Positive(1));
    heatmap_bins_ = static_cast<int>(std::clamp(std::lround(4 / smallest_cell), 20L, 100L));
  }

  EnvSpec Describe() const override {
    EnvSpec spec;
    spec.observation = Space::Cube(2, 1);
    spec.action = Space::Cube(2, static_cast<float>(max_step_));
    spec.features = {"x", "y"};
    spec.cmps = class_.cmps;
    std::map<const Layout*, int> owners;
    for (int cmp = 0; cmp < std::ssize(spec.cmps); ++cmp) {
      const Layout& layout = *terrain_of_cmp_[cmp]->layout;
      if (const auto [owner, first] = owners.try_emplace(&layout, cmp); first) {
        spec.cmps[cmp].walls = layout.map.Walls();
      } else {
        spec.cmps[cmp].walls_of = owner->second;
      }
    }
    spec.heatmap = {.horizontal = {.feature = 1, .range = kSide, .bins = heatmap_bins_},
                    .vertical = {.feature = 0, .range = kSide, .bins = heatmap_bins_},
                    .vertical_points_down = true};
    spec.evaluation = {
        .episodes = 200, .group_size = 5, .horizon = 400, .k = 30, .features = {0, 1}};
    spec.tasks = goals_.Names();
    return spec;
  }

  std::unique_ptr<Simulation> NewSimulation(const std::string& task) const override {
    Goal goal;
    if (const std::optional<EntryGoals::Goal> found = goals_.Find(task)) {
      const Terrain& terrain = terrains_[found->entry];
      goal = {.terrain = &terrain, .centre = RandomGoal(terrain.layout->map, found->number)};
    }
    return std::make_unique<SlopeGridSimulation>(terrain_of_cmp_, max_step_, goal);
  }

 private:
  CmpClass class_;
  EntryGoals goals_;
  std::vector<Terrain> terrains_;
  std::vector<const Terrain*> terrain_of_cmp_;
  double max_step_ = 0;
  int heatmap_bins_ = 0;
};

}  // namespace

std::unique_ptr<Domain> ReadSlopeGrid(Settings env) {
  return std::make_unique<SlopeGrid>(std::move(env));
}

}  // namespace roam
