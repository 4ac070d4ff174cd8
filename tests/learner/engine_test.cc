#include <cmath>

#include "core/nn/policy.h"
#include "learner/entropy/risk.h"
#include "learner/knn/backends.h"
#include "learner/update/cpu_engine.h"
#include "learner/update/trust_region.h"
#include "tests/support/engine_rig.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

using ::testing::InSequence;
using ::testing::Return;

// The objective, worked out from its parts with no engine.
double Cvar(EngineRig& rig, const Floats& parameters) {
  const auto log_probs = [&](const Floats& values) {
    const auto policy = Must(MakePolicy({rig.start.policy.architecture, values}));
    std::vector<double> result(rig.batch.steps());
    Must(policy->LogProbs(rig.batch.View(0, rig.batch.count), *policy->NewTape(), result));
    return result;
  };
  std::vector<double> ratios = log_probs(parameters);
  std::ranges::transform(ratios, log_probs(rig.start.policy.parameters), ratios.begin(),
                         std::minus());
  std::vector<double> entropies;
  for (const auto& group :
       Must(EstimateGroups(rig.batch, rig.options.entropy, *MakeKdTreeSearch(), rig.world.pool))) {
    const auto own = Rows(ratios, int64_t{rig.options.entropy.group_size} * rig.batch.horizon,
                          std::ssize(entropies));
    entropies.push_back(group->Estimate(own, rig.batch.horizon).entropy);
  }
  return LowerTail(entropies, rig.options.alpha).cvar;
}

TEST(CpuEngine, ThePolicyGradientMatchesFiniteDifferencesOffPolicyToo) {
  for (const char* yaml : {kSmallSlope, kCorridorConfig}) {
    EngineRig rig(yaml, {"policy.hidden=[4, 3]", "policy.activation=tanh"});
    const auto engine = rig.CpuEngine();
    const LearnerState one = rig.Steps(*engine, 1).state;
    const LearnerState two = rig.Steps(*engine, 2).state;
    for (size_t i = 0; i < one.adam.mean.size(); ++i) {
      // The second gradient, taken at the parameters after one step, is in Adam's first moment.
      const double gradient =
          (two.adam.mean[i] - Adam::kBeta1 * one.adam.mean[i]) / (1 - Adam::kBeta1);
      constexpr float kShift = 1e-3F;
      Floats up = one.policy.parameters;
      Floats down = up;
      up[i] += kShift;
      down[i] -= kShift;
      const double difference = (Cvar(rig, up) - Cvar(rig, down)) / (double{up[i]} - down[i]);
      EXPECT_NEAR(gradient, difference, 2e-3 + 2e-3 * std::abs(difference)) << "parameter " << i;
    }
    EXPECT_GT(std::ranges::max(two.adam.square), 1e-5) << "a gradient of zero would prove nothing";
  }
}

TEST(CpuEngine, AStepOfZeroChangesNoScore) {
  EngineRig rig(kSmallSlope);
  const auto engine = rig.CpuEngine();
  const BatchScore sampled = Must(engine->Begin(rig.batch, rig.start));
  Must(engine->Differentiate());
  const StepScore score = Must(engine->TryStep(0));
  EXPECT_NEAR(score.kl, 0, 1e-12);
  EXPECT_NEAR(score.cvar, LowerTail(sampled.entropies, 0.5).cvar, 1e-12);
}

TEST(CpuEngine, ARejectedStepMovesTheMomentsButNotThePolicy) {
  EngineRig rig(kSmallSlope);
  const auto engine = rig.CpuEngine();
  Must(engine->Begin(rig.batch, rig.start));
  const Ascent ascent = Must(
      Ascend(*engine,
             {.learning_rate = 1, .kl_threshold = 1e-9, .max_steps = 5, .max_backtracks = 2}, {}));
  PhaseSeconds phases;
  const LearnerState state = Must(engine->End(phases));
  EXPECT_EQ(ascent.accepted_steps, 0);
  EXPECT_EQ(state.policy, rig.start.policy);
  EXPECT_EQ(state.adam.steps, 3);
}

TEST(CpuEngine, NeitherThreadsNorTheCacheChangeABit) {
  // More pieces in the tail than the gradient has lanes, and a last piece that is short.
  const std::vector<std::string> shape = {"rollout.trajectories=150", "rollout.horizon=200",
                                          "algorithm.alpha=0.8"};
  std::vector<Floats> results;
  for (const auto& [threads, cache_bytes] : {std::pair(1, 0), {2, 300'000}, {5, 100'000'000}}) {
    EngineRig rig(kSmallSlope, shape, threads);
    rig.options.activation_cache_bytes = cache_bytes;
    results.push_back(rig.Steps(*rig.CpuEngine(), 3).state.policy.parameters);
    EXPECT_NE(results.back(), rig.start.policy.parameters);
  }
  EXPECT_THAT(results, Each(results[0]));
}

TEST(Adam, TakesTheStepsOfItsDefinition) {
  Adam adam(1);
  std::vector<float> parameter = {1};
  adam.Ascend({{4.0F}}, 0.1, parameter);
  EXPECT_FLOAT_EQ(parameter[0], 1.1);
  adam.Ascend({{-2.0F}}, 0.1, parameter);
  EXPECT_FLOAT_EQ(parameter[0], 1.1 + 0.1 * (0.16 / 0.19) / std::sqrt(0.019984 / 0.001999));
}

class MockEngine final : public UpdateEngine {
 public:
  MOCK_METHOD(absl::StatusOr<BatchScore>, Begin, (const Trajectories&, const LearnerState&),
              (override));
  MOCK_METHOD(absl::Status, Differentiate, (), (override));
  MOCK_METHOD(absl::StatusOr<StepScore>, TryStep, (double), (override));
  MOCK_METHOD(void, Accept, (), (override));
  MOCK_METHOD(absl::StatusOr<LearnerState>, End, (PhaseSeconds&), (override));
};

TEST(TrustRegion, HalvesTheRateUntilAStepFitsAndThenEndsTheEpoch) {
  MockEngine engine;
  const InSequence in_order;
  EXPECT_CALL(engine, Differentiate);
  EXPECT_CALL(engine, TryStep(8)).WillOnce(Return(StepScore{.kl = 1}));
  EXPECT_CALL(engine, Accept);
  EXPECT_CALL(engine, Differentiate);
  EXPECT_CALL(engine, TryStep(8)).WillOnce(Return(StepScore{.kl = 16}));
  EXPECT_CALL(engine, TryStep(4)).WillOnce(Return(StepScore{.kl = NAN}));
  EXPECT_CALL(engine, TryStep(2)).WillOnce(Return(StepScore{.kl = 15}));
  EXPECT_CALL(engine, Accept);
  const Ascent ascent = Must(Ascend(
      engine, {.learning_rate = 8, .kl_threshold = 15, .max_steps = 30, .max_backtracks = 9}, {}));
  EXPECT_EQ(ascent.accepted_steps, 2);
  EXPECT_EQ(ascent.rejected_steps, 2);
}

}  // namespace
}  // namespace roam
