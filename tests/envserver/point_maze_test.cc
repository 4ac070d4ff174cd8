#include <cmath>
#include <set>

#include "learner/run/coverage.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

Trajectories UniformWalks(World& world, int episodes) {
  RolloutPlan plan = world.Plan();
  plan.trajectories = episodes;
  plan.noise = Noise::kUniform;
  return world.Collect(plan, world.FreshPolicy());
}

// The figures are those of another port of the benchmark's environment.
TEST(PointMaze, UniformActionsCoverWhatTheyDoInTheBenchmark) {
  const std::map<std::string, double> expected = {
      {"a", 0.74},    {"b", 0.63},          {"c", 0.54},    {"d", 0.66},
      {"tree", 0.53}, {"bottleneck", 0.34}, {"large", 0.37}};
  for (const auto& [maze, coverage] : expected) {
    World world("extends: point-maze", {"env.maze=" + maze});
    EXPECT_NEAR(
        Coverage(world.spec.coverage.value_or(CoverageSpec())).Add(UniformWalks(world, 2000)),
        coverage, 0.03)
        << maze;
  }
}

TEST(PointMaze, NoWalkLeavesTheFreeCells) {
  World world("extends: point-maze", {"env.maze=d", "rollout.horizon=2000"});
  const Trajectories walks = UniformWalks(world, 50);
  std::set<std::pair<int64_t, int64_t>> cells;
  for (size_t i = 0; i < walks.features.size(); i += 2)
    cells.emplace(std::lround(walks.features[i]), std::lround(walks.features[i + 1]));
  EXPECT_EQ(cells.size(), 22);
}

}  // namespace
}  // namespace roam
