// Holds αMEPOL as CUDA runs it, without kernels, to the CPU's: on CPU tensors always, and on a GPU
// wherever there is one.

#include "tests/support/devices.h"

#include "learner/entropy/neighbours/backends.h"
#include "tests/support/like_a_gpu.h"
#include "tests/support/mepol_rig.h"

namespace roam {
namespace {

TailScore LastScore(const MepolRig::Result& result) {
  return result.ascent.last_accepted.value_or(TailScore{.cvar = NAN, .kl = NAN});
}

class PlainTensorsTest : public testing::TestWithParam<Device> {
 protected:
  static void LeaveKernels(MepolRig& rig) {
    rig.compute.device = GetParam();
    rig.compute.kernels = false;
  }

  static void ExpectSameSteps(MepolRig& rig) {
    const MepolRig::Result expected = rig.Steps(3);
    LeaveKernels(rig);
    const MepolRig::Result actual = rig.Steps(3);
    EXPECT_NEAR(LastScore(actual).cvar, LastScore(expected).cvar, 1e-5);
    EXPECT_NEAR(LastScore(actual).kl, LastScore(expected).kl, 1e-5);
    EXPECT_EQ(actual.adam_steps, expected.adam_steps);
    const double largest = -std::ranges::min(expected.mean);
    EXPECT_GT(largest, 1e-3);
    EXPECT_THAT(actual.mean, Pointwise(DoubleNear(1e-4 * largest), expected.mean));
    EXPECT_THAT(actual.parameters, Pointwise(DoubleNear(1e-5), expected.parameters));
  }
};

TEST_P(PlainTensorsTest, AgreeWithTheKernels) {
  for (const auto& [yaml, overrides] :
       std::vector<std::pair<std::string, std::vector<std::string>>>{
           {kSmallSlope, {}},
           {kSmallSlope, {"algorithm.k=1", "algorithm.alpha=1", "policy.hidden=[]"}},
           {kSmallSlope, {"rollout.trajectories=1", "rollout.group_size=1", "rollout.horizon=300"}},
           {kSmallSlope, {"rollout.horizon=300", "algorithm.k=30"}},  // Pieces span groups.
           {kCorridorConfig, {}},
           {kCorridorConfig,
            {"env.discrete=true", "algorithm.estimator=counts", "algorithm.count_start=true"}},
           {kSmallMiniGrid, {"algorithm.estimator=counts"}},
           {kSmallMiniGrid,
            {"algorithm.estimator=counts",
             "policy.convolution={filters: [2, 3], kernels: [3, 1], strides: [2, 1], pools: [1, "
             "2]}"}},
           {kCorridorConfig, {"rollout.horizon=200"}}}) {
    SCOPED_TRACE(testing::PrintToString(overrides));
    MepolRig rig(yaml, overrides);
    ExpectSameSteps(rig);
  }
}

TEST_P(PlainTensorsTest, AgreeWithTheKernelsOnHeapsInSomeGroups) {
  MepolRig rig(kSmallSlope);
  std::ranges::fill(std::span(rig.batch.features).last(size_t{2} * 50), 0.5F);
  EXPECT_GE(rig.Densities().back().coincident, 50);
  ExpectSameSteps(rig);
}

TEST_P(PlainTensorsTest, TakeTheSameNeighboursOfEveryGroupFromAnyBackEnd) {
  const auto densities = [](const std::string& backend, Device device) {
    MepolRig rig(kSmallSlope, {"algorithm.neighbours=" + backend});
    std::ranges::fill(std::span(rig.batch.features).last(size_t{2} * 50), 0.5F);
    rig.compute.device = device;
    GroupDensities groups = rig.Densities();
    for (GroupDensity& group : groups) {
      for (int i = 0; i < 200; ++i) std::ranges::sort(Rows(group.cells, group.k, i));
    }
    return groups;
  };
  const GroupDensities expected = densities("kd-tree", Device());
  for (const char* backend : {"auto", "kd-tree", "faiss", "tiled"}) {
    const GroupDensities actual = densities(backend, GetParam());
    for (size_t group = 0; group < expected.size(); ++group) {
      EXPECT_EQ(actual[group].cells, expected[group].cells) << backend;
      EXPECT_NEAR(actual[group].Entropy(), expected[group].Entropy(), 1e-10) << backend;
    }
  }
}

TEST_P(PlainTensorsTest, ScoreAStepSoLongThatWeightsUnderflow) {
  MepolRig rig(kSmallSlope);
  const double expected = LastScore(rig.Steps(1, 0.5)).kl;
  ASSERT_GT(expected, 1000);
  LeaveKernels(rig);
  EXPECT_NEAR(LastScore(rig.Steps(1, 0.5)).kl, expected, 1e-3 * expected);
}

TEST_P(PlainTensorsTest, RepeatToTheByte) {
  MepolRig rig(kSmallSlope);
  LeaveKernels(rig);
  EXPECT_EQ(rig.Steps(5).parameters, rig.Steps(5).parameters);
}

INSTANTIATE_TEST_SUITE_P(All, PlainTensorsTest, testing::ValuesIn(Devices()),
                         [](const auto& info) { return info.param.cuda() ? "Cuda" : "Cpu"; });

TEST(PlainTensors, WaitForTheDeviceOnceAStep) {
  MepolRig rig(kSmallSlope, {}, /*threads=*/1);
  rig.compute.kernels = false;
  Model policy(rig.start, rig.compute);
  const auto objective = rig.Objective(policy);
  const int waits = WaitsOf([&] {
    Must(Ascend(MepolRig::Calls(*objective),
                {.learning_rate = 1e-4, .kl_threshold = 15, .max_steps = 7}, policy, {}));
  });
  EXPECT_EQ(waits, 7);
}

TEST(TiledSearch, FallsBackToSmallerChunksOrSaysThatNoneFit) {
  MepolRig rig(kSmallSlope, {"algorithm.neighbours=tiled"});
  const std::vector<double> expected = rig.Densities().back().surprisals;
  {
    const SmallMemory memory(40'000);
    EXPECT_EQ(rig.Densities().back().surprisals, expected);
  }
  const SmallMemory memory(1000);
  EXPECT_THAT([&] { rig.Densities(); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("out of memory")));
}

}  // namespace
}  // namespace roam
