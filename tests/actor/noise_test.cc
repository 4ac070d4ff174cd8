#include "actor/noise.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/support/matchers.h"

namespace roam {
namespace {

// One slot's first action axis.
std::vector<double> PlayNoise(const RolloutPlan& plan, const Space& action, uint64_t seed) {
  const auto session = StartNoise(plan, action, 1);
  std::vector<Rng> rng = {Rng(seed)};
  std::vector<float> actions(action.width());
  std::vector<double> values;
  for (int t = 0; t < plan.horizon; ++t) {
    Must(session->Act({}, rng, actions));
    values.push_back(actions[0]);
  }
  return values;
}

// The mean over many signals.
double NoisePower(const RolloutPlan& plan, int cycles) {
  constexpr int kSignals = 300;
  double power = 0;
  for (int seed = 0; seed < kSignals; ++seed) {
    const auto values = PlayNoise(plan, Space::Cube(1, 1), seed);
    double real = 0;
    double imaginary = 0;
    for (int t = 0; t < plan.horizon; ++t) {
      const double phase = 2 * std::numbers::pi * cycles * t / plan.horizon;
      real += values[t] * std::cos(phase);
      imaginary += values[t] * std::sin(phase);
    }
    power += (real * real + imaginary * imaginary) / kSignals;
  }
  return power;
}

TEST(Noise, PinkPowerFallsAsOneOverTheFrequencyAndUniformIsFlat) {
  for (const auto& [noise, slope] : {std::pair(Noise::kPink, -1.0), {Noise::kUniform, 0.0}}) {
    const RolloutPlan plan{.horizon = 512, .noise = noise};
    EXPECT_NEAR(std::log(NoisePower(plan, 64) / NoisePower(plan, 2)) / std::log(32), slope, 0.12);
  }
}

TEST(Noise, UniformSpansTheBoundsAndKeepsEachActionForItsHold) {
  const auto values = PlayNoise({.horizon = 3000, .noise = Noise::kUniform, .noise_hold = 3},
                                Space::Box({20}, {30}), 1);
  EXPECT_NEAR(std::ranges::min(values), 20.05, 0.05);
  EXPECT_NEAR(std::ranges::max(values), 29.95, 0.05);
  for (size_t t = 1; t < values.size(); ++t) ASSERT_EQ(values[t] == values[t - 1], t % 3 != 0);
}

TEST(Noise, PinkChoicesLastLongerThanUniformOnes) {
  const auto changes = [](Noise noise) {
    auto values = PlayNoise({.horizon = 1000, .noise = noise}, Space::Discrete(4), 2);
    EXPECT_EQ(std::ranges::max(values), 3);
    return std::ranges::unique(values).begin() - values.begin();
  };
  EXPECT_NEAR(changes(Noise::kUniform), 750, 50);
  EXPECT_LT(changes(Noise::kPink), 500);
}

}  // namespace
}  // namespace roam
