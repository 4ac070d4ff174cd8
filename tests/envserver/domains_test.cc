#include <algorithm>
#include <cmath>

#include "core/base/config/document.h"
#include "envserver/grid/border.h"
#include "learner/agents/registry.h"
#include "learner/run/evaluation.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

// With a mean of zero everywhere, and the preset's log-std.
std::vector<CmpScore> ScoreZeroMeanPolicy(const std::string& preset, int episodes) {
  World world("extends: " + preset, {"policy.hidden=[]"});
  PolicyWeights policy = world.FreshPolicy();
  std::fill(policy.parameters.begin(), policy.parameters.end() - policy.architecture.outputs, 0.0F);
  std::vector<CmpScore> scores(world.spec.cmps.size());
  for (int cmp = 0; cmp < std::ssize(scores); ++cmp) {
    scores[cmp] = Must(Evaluate({.spec = world.spec,
                                 .policy = policy,
                                 .source = world.source,
                                 .pool = world.pool,
                                 .episodes = episodes},
                                cmp, {}));
  }
  return scores;
}

// The references were measured in the thesis authors' environments.
TEST(ZeroMeanEntropy, Slope) {
  const std::vector<CmpScore> scores = ScoreZeroMeanPolicy("slope", 1000);
  EXPECT_NEAR(scores[0].entropy, 0.54, 0.08);
  EXPECT_NEAR(scores[1].entropy, -1.04, 0.08);
  EXPECT_THAT(scores[1].standard_error, testing::Optional(DoubleNear(0.02, 0.015)));
}

TEST(ZeroMeanEntropy, MultiGrid) {
  std::vector<double> entropies;
  for (const CmpScore& score : ScoreZeroMeanPolicy("multigrid", 200))
    entropies.push_back(score.entropy);
  EXPECT_THAT(entropies, Pointwise(DoubleNear(0.25), {-0.68, 0.28, -0.32, -0.50, 1.09, -0.31, 0.19,
                                                      0.55, 0.87, 0.29}));
}

TEST(ZeroMeanEntropy, MountainCarAsInFigure83a) {
  EXPECT_THAT(ScoreZeroMeanPolicy("mountain-car", 1000)[0].discrete_entropy,
              testing::Optional(DoubleNear(1.98, 0.05)));
}

TEST(Border, TurnsTheOvershootAQuarter) {
  const auto near = [](double x, double y) { return Pointwise(DoubleNear(1e-12), Point{x, y}); };
  EXPECT_THAT(DeflectAtBorder({-0.9, -0.5}, {-0.3, 0.15}), near(-0.9, -0.25));
  EXPECT_THAT(DeflectAtBorder({0.5, 0.95}, {-0.1, 0.2}), near(0.325, 0.925));
  EXPECT_THAT(DeflectAtBorder({-0.95, -0.9}, {-0.3, -0.2}), near(-0.85, -0.8));
  EXPECT_THAT(DeflectAtBorder({0.95, 0.9}, {0.2, 0.2}), near(0.85, 0.9));
  EXPECT_THAT(DeflectAtBorder({0.9, 0.3}, {0.2, 0}), near(1, 0.3));
}

// One slot of an environment, from its `env` section.
class Slot {
 public:
  explicit Slot(const std::string& env)
      : world_("env: " + env),
        env_(Must(world_.envs.Open({.settings = world_.config.env_settings, .slots = 1}))) {
    Must(env_->Reset({{{.slot = 0, .draw = world_.Plan().DrawCmp(world_.spec, 0), .seed = 1}}}));
  }

  std::vector<float> state() const { return env_->states().observations; }
  std::vector<float> Step(const std::vector<float>& action, int times = 1) {
    for (int i = 0; i < times; ++i) Must(env_->Step(action));
    return state();
  }

 private:
  World world_;
  std::unique_ptr<BatchedEnv> env_;
};

auto At(float x, float y) { return ElementsAre(FloatNear(x, 1e-6F), FloatNear(y, 1e-6F)); }

TEST(SlopeGrid, PushesByTheCompassAndOnlyInItsRegion) {
  const auto drift = [](const std::string& slope, double x) {
    return Slot(absl::StrCat("{type: slope-grid, map: [.], start: {x: ", x,
                             ", y: 0}, cmps: [slope: {noise: 0, strength: 0.1, ", slope, "}]}"))
        .Step({0, 0});
  };
  EXPECT_THAT(drift("direction: north", 0.5), At(0.4, 0));
  EXPECT_THAT(drift("direction: east", 0.5), At(0.5, 0.1));
  EXPECT_THAT(drift("direction: 210", 0), At(0.0866025, -0.05));
  EXPECT_THAT(drift("region: upper-half", -0.5), At(-0.4, 0));
  EXPECT_THAT(drift("region: upper-half", 0.5), At(0.5, 0));
}

TEST(SlopeGrid, BouncesBackFromAWall) {
  EXPECT_THAT(Slot("{type: slope-grid, start: {x: -0.9, y: -0.3}}").Step({0, 0.2}),
              ElementsAre(FloatNear(-0.9, 1e-6), AllOf(testing::Gt(-0.4), testing::Lt(-0.3))));
}

TEST(SlopeGrid, KeepsTheAgentOutOfEveryWallFromTheStartOn) {
  World world("extends: multigrid", {"policy.hidden=[]", "rollout.horizon=40", "policy.log_std=0"});
  const RolloutPlan plan = world.Plan();
  const Trajectories batch = world.Collect(plan, world.FreshPolicy());
  for (int64_t step = 0; step < batch.steps(); ++step) {
    const int cmp =
        plan.DrawCmp(world.spec, static_cast<int>(step / plan.horizon / plan.group_size)).cmp;
    const auto state = Rows(batch.observations, 2, step);
    for (const Wall& wall : world.spec.WallsOf(cmp)) {
      ASSERT_FALSE(wall.vertical.Contains(state[0]) && wall.horizontal.Contains(state[1])) << step;
    }
  }
}

TEST(SlopeGrid, ADrawnMapStartsOnItsMarkAndCannotBeJumped) {
  World world(
      "env:\n  type: slope-grid\n  map: |\n    ..#S....#...........\n    ..#.....#...........\n",
      {"policy.hidden=[]", "policy.log_std=0", "rollout.trajectories=20"});
  const Trajectories batch = world.Collect(world.Plan(), world.FreshPolicy());
  EXPECT_THAT(batch.observations[0], FloatNear(-0.95, 0.05));
  EXPECT_THAT(batch.observations[1], FloatNear(-0.65, 0.05));
  for (int64_t step = 0; step < batch.steps(); ++step) {
    ASSERT_THAT(batch.features[2 * step], FloatNear(-0.9, 0.1001));
    ASSERT_THAT(batch.features[2 * step + 1], FloatNear(-0.45, 0.2501));
  }
}

TEST(CmpClass, RangesBecomeBinsThatShareTheWeight) {
  const EnvSpec spec = World(
                           "env: {type: slope-grid, cmps: [{name: hill, weight: 8, bins: 40, "
                           "slope: {strength: [0, 0.2], direction: [0, 360]}}, {name: flat}]}")
                           .spec;
  ASSERT_EQ(spec.cmps.size(), 1601);
  EXPECT_EQ(spec.cmps[1].name, "hill strength=0..0.005 direction=9..18");
  EXPECT_DOUBLE_EQ(spec.cmps[1].weight, 8.0 / 1600);
  EXPECT_EQ(spec.cmps[1599].parameters[1].range, (Interval{351, 360}));
  EXPECT_EQ(spec.cmps[1600].name, "flat");
}

TEST(GridWorld, EachCopyStopsAtItsOwnWalls) {
  Slot slot("{type: gridworld, copies: 2}");
  const std::vector<float> start = slot.state();
  EXPECT_THAT(start, Each(FloatNear(-5, 1)));
  EXPECT_THAT(slot.Step({0.2, 0, 0, -0.2}, 60),
              ElementsAre(FloatNear(-1.35, 0.1), start[1], start[2], FloatNear(-5.9, 0.1)));
  slot.Step({0, (-3 - start[1]) / 20, 0, 0}, 20);
  EXPECT_THAT(slot.Step({0.2, 0, 0, 0}, 60)[0], FloatNear(5.9, 0.1)) << "through the hallway";
}

TEST(MountainCar, FollowsItsEquationsAndStopsAtBothEnds) {
  Slot slot("{type: mountain-car}");
  const float x = slot.state()[0];
  const float v = 0.0015F * 0.5F - 0.0025F * std::cos(3 * x);
  EXPECT_THAT(slot.Step({0.5}), At(x + v, v));
  Slot strong("{type: mountain-car, cmps: [power: 0.01]}");
  EXPECT_THAT(strong.Step({1}, 100), ElementsAre(0.45F, 0));
  EXPECT_THAT(strong.Step({-1}, 100), ElementsAre(-1.2F, 0));
}

TEST(EnvSettings, NameTheLineTheKeyAndWhatWasExpected) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"cmps:\n  - weight: 1\n  - weight: -1",
       "f.yaml:5: env.cmps[1].weight: expected a number of at least 0, got -1"},
      {"cmps: [weight: 0]", "f.yaml:3: env.cmps: expected at least one CMP with a weight above 0"},
      {"cmps: [name: a, name: a]", "env.cmps[1].name: expected a unique name"},
      {"cmps: [slope: {strenght: 1}]",
       "env.cmps[0].slope.strenght: unknown key; did you mean 'strength'?"},
      {"cmps: [slope: {strength: [0.2, 0.1]}]", "strength: expected a number or [low, high]"},
      {"cmps: [slope: {direction: nort}]", "did you mean 'north'?"},
      {"cmps: [{bins: 999, slope: {strength: [0, 1], direction: [0, 9]}}]",
       "bins: expected at most 100000"},
      {"start: {x: 0, y: 0}",
       "f.yaml:3: env.start: the start of CMP 'default', x in [0, 0] and y in [0, 0], is inside a "
       "wall"},
      {"start: {x: [-0.2, 0.2], y: [-1, -0.6]}", "is inside a wall"},
      {"map: ['#.', '..']", "f.yaml:3: env.map: the start"},
      {"map:\n    ###\n    #S#\n    ###", "env.map: expected lines of text, after '|'"},
      {"map: ['..', '.']", "env.map: row 2 has 1 cells; expected 2"},
      {"map: ['..', '.x']", "env.map: row 2, column 2 is 'x'"},
      {"map:\n  - ..\n  - ##", "env.map: expected lines of text"}};
  for (const auto& [lines, message] : cases) {
    const Document document =
        Must(Document::Parse("env:\n  type: slope-grid\n  " + lines, "f.yaml"));
    const std::string settings = Must(ReadRunConfig(document)).env_settings;
    EXPECT_TRUE(IsBadInput(document.Locate(LocalEnvs().Describe(settings).status()), message));
  }
  EXPECT_TRUE(
      IsBadInput(LocalEnvs().Describe("{}"), "env.type: missing; expected one of slope-grid"));
}

TEST(MiniGridMap, NamesWhatIsWrong) {
  const auto describe = [](const std::string& rows) {
    return LocalEnvs().Describe(R"({"type":"minigrid","cmps":[{"map":)" + rows + "}]}");
  };
  EXPECT_EQ(Must(describe(R"(["v.D.", "..#."])")).cmps[0].walls.size(), 3);
  EXPECT_TRUE(IsBadInput(describe(R"([">.", "."])"), "env.cmps[0].map: row 2 has 1 cells"));
  EXPECT_TRUE(IsBadInput(describe(R"([">x"])"), "row 1 is '>x'"));
  EXPECT_TRUE(IsBadInput(describe(R"([">.<"])"), "expected one start"));
  EXPECT_TRUE(IsBadInput(describe("[]"), "expected a map"));
}

}  // namespace
}  // namespace roam
