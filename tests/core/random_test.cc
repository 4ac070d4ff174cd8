#include "core/base/random.h"

#include <cmath>
#include <set>

#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

constexpr int kDraws = 200'000;

template <typename Draw>
double Average(const Draw& draw) {
  Rng rng(1);
  double sum = 0;
  for (int i = 0; i < kDraws; ++i) sum += draw(rng);
  return sum / kDraws;
}

TEST(Rng, NormalHasTheRightMoments) {
  EXPECT_NEAR(Average([](Rng& rng) { return rng.Normal(); }), 0, 0.01);
  EXPECT_NEAR(Average([](Rng& rng) { return std::pow(rng.Normal(), 2); }), 1, 0.015);
  EXPECT_NEAR(Average([](Rng& rng) { return std::pow(rng.Normal(), 4); }), 3, 0.1);
  EXPECT_NEAR(Average([](Rng& rng) { return rng.Normal() * rng.Normal(); }), 0, 0.01);
}

TEST(Rng, TruncatedNormalHasTheRightMeanInWideAndNarrowWindows) {
  for (const double high : {0.9, 3.0}) {
    const double mean =
        (1 - std::exp(-high * high / 2)) / std::sqrt(2 * M_PI) / (std::erf(high / M_SQRT2) / 2);
    EXPECT_NEAR(Average([&](Rng& rng) { return rng.TruncatedNormal(0, 1, 0, high); }), mean, 0.005);
  }
}

TEST(Rng, WeightedFollowsTheWeightsAndNeverDrawsAZero) {
  const std::vector<double> weights = {0, 3, 0, 1, 0};
  EXPECT_NEAR(Average([&](Rng& rng) { return rng.Weighted(weights) == 1; }), 0.75, 0.005);
  EXPECT_EQ(Average([&](Rng& rng) { return weights[rng.Weighted(weights)] == 0; }), 0);
}

TEST(StreamSeed, NeighbouringKeysShareNoStream) {
  std::set<uint64_t> seeds;
  for (int i = 0; i < 1000; ++i) {
    for (const Purpose purpose : {Purpose::kEnvironment, Purpose::kActionNoise}) {
      seeds.insert(StreamSeed(i % 10, purpose, {i / 10 % 10, i / 100}));
    }
  }
  EXPECT_EQ(seeds.size(), 2000);
}

TEST(RolloutPlan, DrawsCmpsByWeightAndParametersAfreshForEveryGroup) {
  const World world(kSmallSlope, {"env.cmps.1.slope.strength=[0.1, 0.2]", "env.cmps.1.bins=1"});
  std::set<double> strengths;
  for (int group = 0; group < 10'000; ++group) {
    const CmpDraw draw = world.Plan().DrawCmp(world.spec, group);
    if (draw.cmp == 1) strengths.insert(draw.parameters[0]);
  }
  EXPECT_NEAR(strengths.size(), 2000, 150);
  EXPECT_THAT(*strengths.begin(), DoubleNear(0.1005, 0.0005));
  EXPECT_THAT(*strengths.rbegin(), DoubleNear(0.1995, 0.0005));
}

}  // namespace
}  // namespace roam
