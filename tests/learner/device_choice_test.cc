// Which work goes to a GPU, and which search it gets there.

#include "learner/agents/device_choice.h"

#include <ATen/DeviceAccelerator.h>
#include <ATen/ops/empty.h>

#include "learner/agents/registry.h"
#include "learner/entropy/neighbours/backends.h"
#include "tests/support/devices.h"
#include "tests/support/fixtures.h"

namespace roam {
namespace {

bool PresetGains(const std::string& preset, const std::vector<std::string>& overrides = {}) {
  const World world("extends: " + preset, overrides);
  const auto measure = std::make_shared<EntropyMeasure>(
      Must(EntropyMeasure::For(world.config, world.spec, Device())));
  return GainsFromGpu(
      RecipeOf(world.config),
      {.config = world.config, .spec = world.spec, .compute = {}, .measure = measure});
}

TEST(AutoDevice, LeavesSmallStepsToTheCpu) {
  EXPECT_FALSE(PresetGains("slope-fast"));
  EXPECT_FALSE(PresetGains("point-maze"));
  EXPECT_TRUE(PresetGains("slope"));
  EXPECT_TRUE(PresetGains("slope-fast", {"policy.hidden=[512,512]"}));
  EXPECT_TRUE(PresetGains("point-maze", {"algorithm.sac.hidden=[1024,1024]"}));
}

TEST(AutoDevice, CountsASearchThatNoTreeCanHelp) {
  std::vector<std::string> small_steps = {"algorithm.minibatches=1000", "rollout.horizon=1000",
                                          "rollout.trajectories=20"};
  EXPECT_FALSE(PresetGains("gridworld-200d-fast", small_steps));
  small_steps.emplace_back("rollout.group_size=20");
  EXPECT_TRUE(PresetGains("gridworld-200d-fast", small_steps));
  EXPECT_FALSE(PresetGains("gridworld-fast", small_steps));
}

TEST(FaissGpu, IsKeptFromCardsThatItHasNoKernelsFor) {
  EXPECT_FALSE(FaissGpuHasKernels(6, 1));  // GTX 1080.
  EXPECT_FALSE(FaissGpuHasKernels(7, 0));  // V100.
  EXPECT_TRUE(FaissGpuHasKernels(7, 5));
  EXPECT_TRUE(FaissGpuHasKernels(12, 0));
}

#ifdef ROAM_FAISS_GPU
TEST(FaissGpu, IsGivenUpForGoodWhenItsScratchSpaceDoesNotFit) {
  const Device gpu = Devices().back();
  if (!gpu.cuda()) GTEST_SKIP() << "there is no GPU";
  ThreadPool pool(1);
  Rng rng(1);
  Floats values(size_t{500} * 4);
  for (float& value : values) value = static_cast<float>(rng.Normal());
  const Points points = {.values = values, .dim = 4};
  const Neighbours expected =
      Must(SearchOnDevice(MakeTiledSearch(), gpu)->Find(points, /*k=*/5, pool));

  std::vector<at::Tensor> ballast;
  const auto fill = [&] {
    while (true) ballast.push_back(at::empty({1 << 26}, at::device(at::Device(gpu.name()))));
  };
  EXPECT_THROW(fill(), c10::OutOfMemoryError);
  ballast.resize(ballast.size() - 2);
  at::accelerator::emptyCache();
  const auto search = SearchOnDevice(MakeFaissGpuSearch(), gpu);
  for (int epoch = 0; epoch < 2; ++epoch)
    EXPECT_EQ(Must(search->Find(points, 5, pool)).radii, expected.radii);
  ballast.clear();
  at::accelerator::emptyCache();
}
#endif

}  // namespace
}  // namespace roam
