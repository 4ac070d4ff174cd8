// The named MDPs, what is measured on a chain, and the planners.

#include <algorithm>
#include <cmath>

#include "tabular/chain/distribution.h"
#include "tabular/chain/mixing.h"
#include "tabular/chain/structure.h"
#include "tabular/solve/planners.h"
#include "tests/tabular/mdps.h"

namespace roam::tabular {
namespace {

Vector UniformShares(const FiniteMdp& mdp) {
  return Must(StateDistribution(mdp, Policy::Uniform(mdp)));
}

Mixing UniformMixing(const FiniteMdp& mdp, double threshold = 1e-3) {
  return Must(MeasureMixing(Induce(mdp, Policy::Uniform(mdp)), threshold));
}

TEST(NamedMdps, ChainsUnderTheUniformPolicy) {
  const Vector single = UniformShares(Named("single-chain"));
  EXPECT_NEAR(Entropy(single), 1.383587, kExact);
  EXPECT_NEAR(std::ranges::min(single), 1.0 / 512, 1e-15);
  EXPECT_EQ(LeastVisited(single), 8);
  const Vector twice = UniformShares(Named("double-chain"));
  EXPECT_NEAR(Entropy(twice), 2.019198, kExact);
  EXPECT_NEAR(std::ranges::min(twice), 1.0 / 768, 1e-15);
  // Exactly 1, but the eigenvalue 0 is defective, which costs most of the digits.
  EXPECT_NEAR(UniformMixing(Named("single-chain")).spectral_gap, 1, 0.02);
}

TEST(NamedMdps, KnightQuest) {
  const FiniteMdp mdp = Named("knight-quest");
  EXPECT_EQ(mdp.states(), 360);
  EXPECT_EQ(mdp.actions(), 8);
  EXPECT_EQ(mdp.transitions(), 8118);
  for (const int start : {56, 60, 64}) EXPECT_DOUBLE_EQ(mdp.initial()[start], 1.0 / 3);
  EXPECT_THAT(ClosedClasses(Induce(mdp, Policy::Uniform(mdp))), ElementsAre(testing::SizeIs(360)));
  const Vector shares = UniformShares(mdp);
  EXPECT_NEAR(Entropy(shares), 4.323309, kExact);
  EXPECT_NEAR(std::ranges::min(shares), 1.3108e-7, 1e-11);
}

TEST(NamedMdps, FourRooms) {
  const FiniteMdp mdp = Named("four-rooms");
  EXPECT_NEAR(Entropy(UniformShares(mdp)), std::log(104), 1e-12);
  EXPECT_NEAR(UniformMixing(mdp).spectral_gap, 0.005726, kExact);
}

TEST(Chains, APeriodicOneHasADistributionButNeverMixes) {
  const FiniteMdp chain = Chain({{0, 1, 0}, {0.5, 0, 0.5}, {0, 1, 0}});
  EXPECT_THAT(UniformShares(chain), Pointwise(DoubleNear(1e-12), Vector{0.25, 0.5, 0.25}));
  EXPECT_EQ(Period(chain, 0), 2);
  EXPECT_EQ(UniformMixing(chain).spectral_gap, 0);
  EXPECT_EQ(UniformMixing(chain).time, std::nullopt);
}

TEST(Chains, AReducibleOneSplitsItsMassAsTheStartDoes) {
  FiniteMdp chain = Chain({{0.2, 0.2, 0.6, 0}, {0, 1, 0, 0}, {0, 0, 0, 1}, {0, 0, 0.5, 0.5}});
  EXPECT_THAT(UniformShares(chain), Pointwise(DoubleNear(1e-12), Vector{0, 0.25, 0.25, 0.5}));
  EXPECT_EQ(UniformMixing(chain).spectral_gap, 0);
  Must(chain.SetStart(1));
  EXPECT_THAT(UniformShares(chain), ElementsAre(0, 1, 0, 0));
}

// From state 1, P^t is 0.9^(t + 1) away from (0.9, 0.1).
TEST(Chains, MixingTimeIsTheFirstStepWithinTheThreshold) {
  const FiniteMdp chain = Chain({{0.99, 0.01}, {0.09, 0.91}});
  EXPECT_NEAR(UniformMixing(chain).spectral_gap, 0.1, 1e-12);
  for (int steps = 0; steps < 70; ++steps) {
    EXPECT_EQ(UniformMixing(chain, 1.01 * std::pow(0.9, steps + 1)).time, steps);
  }
}

TEST(Chains, KeepsTheDigitsOfRareStates) {
  constexpr int kStates = 300;
  std::vector<MdpEntry> entries;
  for (int state = 0; state < kStates; ++state) {
    entries.push_back({state, 0, std::max(state - 1, 0), 0.5});
    entries.push_back({state, 0, kStates - 1, 0.5});
  }
  const Vector shares = UniformShares(Must(FiniteMdp::Make(kStates, 1, entries)));
  EXPECT_NEAR(std::log2(shares[1]), 1 - kStates, 1e-9);
}

TEST(Chains, TheDiscountedDistributionIsTheSumOverSteps) {
  const FiniteMdp chain = Chain({{0, 1}, {1, 0}});
  EXPECT_THAT(Must(StateDistribution(chain, Policy::Uniform(chain), 0.5)),
              Pointwise(DoubleNear(1e-12), Vector{2.0 / 3, 1.0 / 3}));
}

TEST(Planners, AgreeAndBeatEveryOtherPolicy) {
  Rng rng(1);
  for (int round = 0; round < 40; ++round) {
    const FiniteMdp mdp = RandomMdp(2 + Below(12, rng), 1 + Below(3, rng), 3, rng);
    Vector rewards(mdp.pairs());
    for (double& reward : rewards) reward = rng.Uniform(-1, 1);
    const double gamma = rng.Uniform(0, 0.99);
    const Plan exact = Must(PolicyIteration(mdp, rewards, gamma, Policy::Uniform(mdp)));
    const Plan swept = ValueIteration(mdp, rewards, gamma, 1e-8);
    EXPECT_THAT(swept.values, Pointwise(DoubleNear(1e-8), exact.values));
    EXPECT_THAT(Must(PolicyValues(mdp, swept.policy, rewards, gamma)),
                Pointwise(DoubleNear(1e-8), exact.values));
    const Vector other = Must(PolicyValues(mdp, RandomPolicy(mdp, rng), rewards, gamma));
    for (int s = 0; s < mdp.states(); ++s) EXPECT_LE(other[s], exact.values[s] + 1e-10);
  }
}

}  // namespace
}  // namespace roam::tabular
