// The rewards of α-PPO, α-SAC, MaxEnt, RE3, APT and RND, and what each algorithm must achieve.

#include <cmath>
#include <numeric>

#include <nlohmann/json.hpp>

#include "learner/entropy/neighbours/selection.h"
#include "learner/entropy/risk.h"
#include "learner/replay/relabel.h"
#include "learner/rewards/point_sets.h"
#include "learner/rewards/reservoir.h"
#include "learner/rewards/views.h"
#include "tests/support/devices.h"
#include "tests/support/learner.h"
#include "tests/support/tensors.h"

namespace roam {

RewardRecipe ReadKnnEntropy(Settings settings);
RewardRecipe ReadLifelongEntropy(Settings settings);

namespace {

std::unique_ptr<Reward> KnnEntropyFor(const Setup& setup) {
  const Json no_keys = Json::object();
  SettingsReader reader(no_keys, "");
  return ReadKnnEntropy(reader.Root()).make(setup);
}

// At the optimisers' usual scale.
Floats RewardsOf(const Trajectories& steps, World& world) {
  const Setup setup = SetupOf(world);
  UpdateReport report;
  const Batch batch = Must(MeasureBatch(setup, world.Plan(), steps, report));
  return Download<Floats>(0.1 * Must(KnnEntropyFor(setup)->Compute(batch)));
}

TEST(LifelongEntropy, PaysAFarPlaceAboveMereSpeedAmongManyFeatures) {
  constexpr int kDim = 24;
  World world("env: {type: gridworld, copies: 12}\nalgorithm: {name: alpha-sac}");
  const roam::Setup setup = SetupOf(world);
  const auto within = [](int steps, double low, double high) {
    const auto states = Download<Floats>(UniformTensor({steps + 1, kDim}, low, high));
    return Episode{.steps = steps,
                   .observations = states,
                   .actions = Floats(int64_t{steps} * kDim),
                   .features = states};
  };
  const std::vector<Episode> episodes = {within(10'000, -1, 1), within(50, 3, 3.1)};
  const Batch batch = BatchOf(episodes, {});
  const auto pay_of_the_far_place = [&](const Json& keys) {
    SettingsReader reader(keys, "");
    const std::unique_ptr<Reward> reward = ReadLifelongEntropy(reader.Root()).make(setup);
    Must(reward->Remember(batch));
    return Must(reward->Compute(batch)).slice(0, -50).mean().item<double>();
  };
  EXPECT_GT(pay_of_the_far_place(Json::object()), 0.5);
  EXPECT_LT(pay_of_the_far_place({{"replay_thinning", 1}}), -0.5);
}

TEST(EntropyRewards, PriceAnEndingInTheUnitsOfTheOtherSteps) {
  for (const auto& [config, unit] : {std::pair(kSmallSlope, 1), {kSmallMiniGrid, 32}}) {
    World world(config, {"algorithm.k=5"});
    const roam::Setup setup = SetupOf(world);
    EXPECT_DOUBLE_EQ(KnnEntropyFor(setup)->Standing(/*last=*/0.3, /*lowest=*/-9, /*steps=*/10),
                     -std::log(3) / unit);
  }
}

TEST(EntropyRewards, AreEachStatesTermOfTheEstimateLessTheGroupsMean) {
  constexpr int kGroup = 5 * 40;
  World world(kSmallSlope);
  const Trajectories batch = world.Collect(world.Plan(), world.FreshPolicy());
  const Floats rewards = RewardsOf(batch, world);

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
  const Floats rewards = RewardsOf(batch, world);
  for (int t = 0; t < 40; ++t) EXPECT_NEAR(rewards[40 + t] - rewards[t], 0.1 * std::log(4), 1e-5);
}

TEST(EntropyRewards, StillRankTheOtherStatesWhenManyCoincide) {
  World world(kSmallSlope, {"rollout.trajectories=5"});
  Trajectories batch = world.Collect(world.Plan(), world.FreshPolicy());
  std::ranges::fill(std::span(batch.features).first(size_t{2} * 80), 9.0F);
  const Floats rewards = RewardsOf(batch, world);
  const auto [lowest, highest] = std::ranges::minmax(std::span(rewards).subspan(80));
  EXPECT_GT(highest, lowest + 0.2);
  EXPECT_GT(lowest, rewards[0]);
  EXPECT_NEAR(std::accumulate(rewards.begin(), rewards.end(), 0.0), 0, 1e-4);
}

TEST(PointSets, GiveDistancesAndKernelSumsOnEveryDevice) {
  ThreadPool pool(2);
  for (const Device device : Devices()) {
    const Compute compute{.pool = &pool, .device = device};
    const Tensor from = TensorOf({0, 0, 3, 0}, 2, device);
    const Tensor to = TensorOf({0, 0, 3, 4, 0, 1}, 2, device);
    EXPECT_THAT(Numbers(Must(NearestDistances(from, to, 2, compute))),
                Pointwise(DoubleNear(1e-3), {0.0, 1.0, 3.0, std::sqrt(10.0)}));
    EXPECT_THAT(Numbers(Must(KernelSums(from, to, 2, compute))),
                Pointwise(DoubleNear(1e-5), {1.75, 0.0}));
  }
}

TEST(PointSets, FindARepeatedStateAtNoDistance) {
  ThreadPool pool(2);
  const Tensor states = UniformTensor({200, 16}, -3, 3);
  const Tensor nearest = Must(NearestDistances(states, states.repeat({3, 1}), 4, {.pool = &pool}));
  EXPECT_EQ(nearest.slice(1, 0, 3).max().item<float>(), 0);
  EXPECT_GT(nearest.select(1, 3).min().item<float>(), 1);
}

TEST(PointSets, ProjectOnTheLongestAxis) {
  const Tensor axes = PrincipalAxes(TensorOf({-3, -4, 0, 0, 3, 4}, 2), 1);
  EXPECT_THAT(Numbers(TensorOf({6, 8, 4, -3}, 2).mm(axes).abs()),
              Pointwise(DoubleNear(1e-4), {10.0, 0.0}));
}

// Each code's partner has cosine 1, and the two others 0.
TEST(ContrastiveLoss, MatchesItsFormulaAndItsDerivative) {
  const Tensor codes = TensorOf({2, 0, 1, 0, 0, 3, 0, 1}, 2).requires_grad_();
  const Tensor loss = ContrastiveLoss(codes, 0.5);
  EXPECT_NEAR(loss.item<double>(), std::log(1 + 2 * std::exp(-2)), 1e-6);
  loss.backward();
  const Tensor moved = ContrastiveLoss(TensorOf({2, 0, 1, 1e-3, 0, 3, 0, 1}, 2), 0.5);
  EXPECT_NEAR((moved - loss).item<double>() / 1e-3, Numbers(codes.grad())[3], 2e-3);
  EXPECT_GT(std::abs(Numbers(codes.grad())[3]), 0.05);
}

TEST(Reservoir, KeepsEarlyAndLateStatesAlike) {
  Reservoir reservoir(1, 2000);
  for (int epoch = 0; epoch < 4; ++epoch) {
    reservoir.Add(TensorOf(std::vector(5000, static_cast<float>(epoch)), 1), {.epoch = epoch});
  }
  const std::vector<double> kept = Numbers(reservoir.SampleOr(TensorOf({9}, 1), {}));
  for (int epoch = 0; epoch < 4; ++epoch) EXPECT_NEAR(std::ranges::count(kept, epoch), 500, 70);
}

TEST(Reservoir, OfRecentStatesKeepsAllPartsOfALargeBatchAlike) {
  Reservoir reservoir(1, 2000, /*recent=*/true);
  reservoir.Add(TensorOf(std::vector(5000, 9.0F), 1), {});
  std::vector<float> parts;
  for (int part = 0; part < 4; ++part) parts.insert(parts.end(), 5000, static_cast<float>(part));
  reservoir.Add(TensorOf(parts, 1), {.epoch = 1});
  const std::vector<double> kept = Numbers(reservoir.SampleOr(TensorOf({9}, 1), {}));
  for (int part = 0; part < 4; ++part) EXPECT_NEAR(std::ranges::count(kept, part), 500, 70);
}

TEST(SlowAlphaPpo, ExploresBothSlopesAndBetterWithMemory) {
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

INSTANTIATE_TEST_SUITE_P(Slow, RelativeTest, testing::Values("maxent", "re3", "apt", "rnd"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace roam
