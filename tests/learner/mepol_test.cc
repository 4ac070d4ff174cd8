// αMEPOL's objective and its trust region.

#include <cmath>

#include "learner/entropy/risk.h"
#include "tests/support/mepol_rig.h"
#include "tests/support/scoring.h"

namespace roam {
namespace {

// The objective, worked out from its parts.
double Cvar(MepolRig& rig, const WeightedEntropy& estimator, const Floats& parameters) {
  std::vector<double> ratios = Must(LogProbsOf({rig.start.architecture, parameters}, rig.batch));
  std::ranges::transform(ratios, Must(LogProbsOf(rig.start, rig.batch)), ratios.begin(),
                         std::minus());
  const Tensor by_group =
      Upload(ratios, {rig.plan.groups(), rig.plan.group_size, rig.plan.horizon});
  return LowerTail(Numbers(Must(estimator.At(by_group)).entropies), rig.options.alpha).cvar;
}

TEST(TailEntropy, ItsGradientMatchesFiniteDifferencesOffPolicyToo) {
  for (const char* yaml : {kSmallSlope, kCorridorConfig}) {
    MepolRig rig(yaml, {"policy.hidden=[4, 3]", "policy.activation=tanh"});
    const std::vector<double> moved = rig.Steps(1).parameters;
    const Floats parameters(moved.begin(), moved.end());
    const auto objective = rig.Objective(Model(rig.start, rig.compute));
    Must(objective->Score(Upload(parameters, {std::ssize(parameters)})));
    const std::vector<double> gradient = Numbers(-Must(objective->LossGradient()));
    const WeightedEntropy estimator(rig.Densities(), rig.compute);
    for (size_t i = 0; i < gradient.size(); ++i) {
      constexpr float kShift = 1e-3F;
      Floats up = parameters;
      Floats down = up;
      up[i] += kShift;
      down[i] -= kShift;
      const double difference =
          (Cvar(rig, estimator, up) - Cvar(rig, estimator, down)) / (double{up[i]} - down[i]);
      EXPECT_NEAR(gradient[i], difference, 2e-3 + 2e-3 * std::abs(difference)) << "parameter " << i;
    }
    EXPECT_THAT(gradient, Not(Each(DoubleNear(0, 0.07)))) << "a gradient of zero proves nothing";
  }
}

TEST(TailEntropy, AStepOfZeroChangesNoScore) {
  MepolRig rig(kSmallSlope);
  std::vector<double> entropies;
  for (const GroupDensity& group : rig.Densities()) entropies.push_back(group.Entropy());
  const TailScore score = rig.Steps(1, 0).ascent.last_accepted.value_or(TailScore{.kl = 1});
  EXPECT_NEAR(score.kl, 0, 1e-12);
  EXPECT_NEAR(score.cvar, LowerTail(entropies, 0.5).cvar, 1e-12);
}

TEST(TailEntropy, NeitherThreadsNorTheCacheChangeABit) {
  // More pieces in the tail than there are partial sums.
  const std::vector<std::string> shape = {"rollout.trajectories=250", "rollout.horizon=210",
                                          "algorithm.alpha=0.8"};
  std::vector<std::vector<double>> results;
  for (const auto& [threads, cache_bytes] : {std::pair(1, 0), {2, 300'000}, {5, 100'000'000}}) {
    MepolRig rig(kSmallSlope, shape, threads);
    rig.options.activation_cache_bytes = cache_bytes;
    results.push_back(rig.Steps(3).parameters);
    EXPECT_NE(results.back(), rig.Steps(0).parameters);
  }
  EXPECT_THAT(results, Each(results[0]));
}

TEST(TrustRegion, ARejectedStepMovesTheMomentsButNotThePolicy) {
  MepolRig rig(kSmallSlope);
  const MepolRig::Result result =
      rig.Within({.learning_rate = 1, .kl_threshold = 1e-9, .max_steps = 5, .max_backtracks = 2});
  EXPECT_EQ(result.ascent.accepted_steps, 0);
  EXPECT_EQ(result.parameters, rig.Steps(0).parameters);
  EXPECT_EQ(result.adam_steps, 3);
}

// Under a constant gradient, Adam's step is its learning rate.
TEST(TrustRegion, HalvesTheRateUntilAStepFitsAndThenEndsTheEpoch) {
  Model policy({.architecture = {.observation_width = 1, .outputs = 1}, .parameters = {0, 0, 0}},
               Compute());
  const std::vector<double> kls = {1, 16, NAN, 15};
  std::vector<double> tried;
  int gradients = 0;
  const TailObjective objective{.score =
                                    [&](const Tensor& parameters) {
                                      tried.push_back(Numbers(parameters)[0]);
                                      return TailScore{.kl = kls.at(tried.size() - 1)};
                                    },
                                .loss_gradient =
                                    [&] {
                                      ++gradients;
                                      return policy.parameters().new_full({3}, -1);
                                    }};
  const Ascent ascent = Must(Ascend(
      objective, {.learning_rate = 8, .kl_threshold = 15, .max_steps = 30, .max_backtracks = 9},
      policy, {}));
  EXPECT_THAT(tried, Pointwise(DoubleNear(1e-3), {8.0, 16.0, 12.0, 10.0}));
  EXPECT_EQ(Numbers(policy.parameters())[0], tried.back());
  EXPECT_EQ(gradients, 2);
  EXPECT_EQ(ascent.accepted_steps, 2);
  EXPECT_EQ(ascent.rejected_steps, 2);
}

}  // namespace
}  // namespace roam
