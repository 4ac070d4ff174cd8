// The rewards of α-PPO, MaxEnt, RE3 and APT, and what each algorithm must achieve.

#include <cmath>
#include <numeric>

#include "learner/entropy/risk.h"
#include "learner/knn/backends.h"
#include "learner/knn/selection.h"
#include "learner/rewards/reservoir.h"
#include "learner/rewards/state_rewards.h"
#include "learner/tensor/point_sets.h"
#include "tests/support/devices.h"
#include "tests/support/learner.h"

namespace roam {
namespace {

Floats RewardsOf(const Trajectories& batch, ThreadPool& pool, int group_size = 5) {
  const EntropyOptions options{
      .space = {.features = {0, 1}}, .group_size = group_size, .k = 5, .min_radius = 1e-8};
  return EntropyRewards(Must(EstimateGroups(batch, options, *MakeKdTreeSearch(), pool)),
                        batch.steps(), options, 0.1);
}

TEST(EntropyRewards, AreEachStatesTermOfTheEstimateLessTheGroupsMean) {
  constexpr int kGroup = 5 * 40;
  World world(kSmallSlope);
  const Trajectories batch = world.Collect(world.Plan(), world.FreshPolicy());
  const Floats rewards = RewardsOf(batch, world.pool);

  const Points last{.values = std::span(batch.features).last(size_t{2} * kGroup), .dim = 2};
  std::vector<double> log_areas;
  for (int i = 0; i < kGroup; ++i) {
    std::vector<double> squares(kGroup);
    for (int j = 0; j < kGroup; ++j) squares[j] = SquaredDistance(last[i], last[j]);
    std::ranges::sort(squares);
    log_areas.push_back(std::log(squares[5]));
  }
  for (int i = 0; i < kGroup; ++i)
    EXPECT_NEAR(rewards[rewards.size() - kGroup + i], 0.1 * (log_areas[i] - Mean(log_areas)), 1e-5);
}

TEST(EntropyRewards, PayALoneTrajectoryForItsEntropyAsAWhole) {
  World world(kSmallSlope, {"rollout.trajectories=2", "rollout.group_size=1"});
  Trajectories batch = world.Collect(world.Plan(), world.FreshPolicy());
  for (int i = 0; i < 80; ++i) batch.features[80 + i] = 2 * batch.features[i];
  const Floats rewards = RewardsOf(batch, world.pool, 1);
  for (int t = 0; t < 40; ++t) EXPECT_NEAR(rewards[40 + t] - rewards[t], 0.1 * std::log(4), 1e-5);
}

TEST(EntropyRewards, StillRankTheOtherStatesWhenManyCoincide) {
  World world(kSmallSlope, {"rollout.trajectories=5"});
  Trajectories batch = world.Collect(world.Plan(), world.FreshPolicy());
  std::ranges::fill(std::span(batch.features).first(size_t{2} * 80), 9.0F);
  const Floats rewards = RewardsOf(batch, world.pool);
  const auto [lowest, highest] = std::ranges::minmax(std::span(rewards).subspan(80));
  EXPECT_GT(highest, lowest + 0.2);
  EXPECT_GT(lowest, rewards[0]);
  EXPECT_NEAR(std::accumulate(rewards.begin(), rewards.end(), 0.0), 0, 1e-4);
}

TEST(PointSets, GiveDistancesAndKernelSumsOnEveryDevice) {
  ThreadPool pool(2);
  const Floats references = {0, 0, 3, 4, 0, 1};
  const Floats queries = {0, 0, 3, 0};
  for (const Device device : Devices()) {
    const Compute compute{.pool = &pool, .tensors = device};
    const Points from{.values = queries, .dim = 2};
    const Points to{.values = references, .dim = 2};
    EXPECT_THAT(Must(NearestDistances(from, to, 2, compute)),
                Pointwise(FloatNear(1e-3), {0.0F, 1.0F, 3.0F, std::sqrt(10.0F)}));
    EXPECT_THAT(Must(KernelSums(from, to, 2, compute)), Pointwise(FloatNear(1e-5), {1.75F, 0.0F}));
  }
}

TEST(PointSets, ProjectOnTheLongestAxis) {
  const Floats line = {-3, -4, 0, 0, 3, 4};
  const Floats points = {6, 8, 4, -3};
  const Floats projected =
      Must(ProjectOnPrincipalAxes({.values = points, .dim = 2}, {.values = line, .dim = 2}, 1));
  EXPECT_NEAR(std::abs(projected[0]), 10, 1e-4);
  EXPECT_NEAR(projected[1], 0, 1e-4);
}

// Each code's partner has cosine 1, and the two others 0.
TEST(ContrastiveLoss, MatchesItsFormulaAndItsDerivative) {
  Floats codes = {2, 0, 1, 0, 0, 3, 0, 1};
  const auto score = [&] { return Must(ScoreContrast({.values = codes, .dim = 2}, 0.5)); };
  EXPECT_NEAR(score().loss, std::log(1 + 2 * std::exp(-2)), 1e-6);
  const ContrastiveScore before = score();
  codes[3] += 1e-3F;
  EXPECT_NEAR((before.loss - score().loss) / 1e-3, before.ascent[3], 2e-3);
  EXPECT_GT(std::abs(before.ascent[3]), 0.05);
}

TEST(Reservoir, KeepsEarlyAndLateStatesAlike) {
  Reservoir reservoir(1, 2000);
  Rng rng(1);
  for (const float epoch : {0.0F, 1.0F, 2.0F, 3.0F}) {
    const Floats states(5000, epoch);
    reservoir.Add({.values = states, .dim = 1}, rng);
  }
  for (const float epoch : {0.0F, 1.0F, 2.0F, 3.0F})
    EXPECT_NEAR(std::ranges::count(reservoir.points().values, epoch), 500, 70);
}

TEST(AlphaPpo, ExploresBothSlopesAndBetterWithMemory) {
  const auto worst = [](const std::string& memory) {
    Learner learner("extends: slope-fast",
                    {"policy.memory=" + memory, "algorithm.schedule_epochs=25"});
    learner.Train(25);
    return std::min(learner.Score(0), learner.Score(1));
  };
  const double without = worst("none");
  EXPECT_GT(without, 0);
  EXPECT_GT(worst("traces"), without + 0.2);
}

class RelativeTest : public testing::TestWithParam<std::string> {};

// Over all episodes, because a mixture's members may each keep to a place of their own.
TEST_P(RelativeTest, SpreadsMountainCarOut) {
  std::vector<std::string> keys = {"algorithm.name=" + GetParam(), "algorithm.replay_size=512",
                                   "algorithm.discount=0.99", "algorithm.gae_lambda=0.95"};
  if (GetParam() == "maxent") {
    keys.insert(keys.end(), {"algorithm.member_epochs=9", "algorithm.density_batches=1"});
  } else {
    keys.emplace_back("algorithm.minibatches=4");
  }
  Learner learner(Contents(SourcePath("examples/studies/mountain-car-small.yaml")), keys);
  const auto pooled = [&] {
    return Must(Evaluate(learner.Job(), 0, {})).pooled_discrete_entropy.value_or(0);
  };
  const double before = pooled();
  learner.Train(40);
  EXPECT_GT(pooled(), before + 0.5);
}

INSTANTIATE_TEST_SUITE_P(All, RelativeTest, testing::Values("maxent", "re3", "apt"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace roam
