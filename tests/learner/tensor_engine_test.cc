// Holds the engine that is made for CUDA to the CPU engine: on CPU tensors always, and on a GPU
// wherever there is one.

#include "learner/tensor/tensor_engine.h"

#include <ATen/core/Tensor.h>
#include <ATen/record_function.h>
#include <c10/core/CPUAllocator.h>

#include "tests/support/devices.h"
#include "tests/support/engine_rig.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

void ExpectClose(const EngineRig::Result& actual, const EngineRig::Result& expected) {
  EXPECT_THAT(actual.batch.entropies, Pointwise(DoubleNear(1e-10), expected.batch.entropies));
  EXPECT_EQ(actual.batch.coincident, expected.batch.coincident);
  EXPECT_NEAR(actual.last_step.cvar, expected.last_step.cvar, 1e-5);
  EXPECT_NEAR(actual.last_step.kl, expected.last_step.kl, 1e-5);
  EXPECT_EQ(actual.state.adam.steps, expected.state.adam.steps);
  const float largest = std::ranges::max(expected.state.adam.mean);
  EXPECT_GT(largest, 1e-3);
  EXPECT_THAT(actual.state.adam.mean,
              Pointwise(FloatNear(1e-4F * largest), expected.state.adam.mean));
  EXPECT_THAT(actual.state.policy.parameters,
              Pointwise(FloatNear(1e-5F), expected.state.policy.parameters));
}

class TensorEngineTest : public testing::TestWithParam<Device> {
 protected:
  static std::unique_ptr<UpdateEngine> Engine(const EngineRig& rig,
                                              std::optional<int64_t> chunk = {}) {
    return MakeTensorEngine(rig.options, {.device = GetParam(), .chunk_elements = chunk},
                            MakeTiledSearch());
  }
};

TEST_P(TensorEngineTest, AgreesWithTheCpuEngineInChunksOfAnySize) {
  for (const auto& [yaml, overrides] :
       std::vector<std::pair<std::string, std::vector<std::string>>>{
           {kSmallSlope, {}},
           {kSmallSlope, {"algorithm.k=1", "algorithm.alpha=1", "policy.hidden=[]"}},
           {kSmallSlope, {"rollout.trajectories=1", "rollout.group_size=1", "rollout.horizon=300"}},
           {kCorridorConfig, {}},
           {kCorridorConfig,
            {"env.discrete=true", "algorithm.estimator=counts", "algorithm.count_start=true"}},
           {kSmallMiniGrid, {"algorithm.estimator=counts"}},
           {kSmallMiniGrid,
            {"algorithm.estimator=counts",
             "policy.convolution={filters: [2, 3], kernels: [3, 1], strides: [2, 1], pools: [1, "
             "2]}"}},
           {kCorridorConfig, {"rollout.horizon=200"}}}) {
    EngineRig rig(yaml, overrides);
    const EngineRig::Result expected = rig.Steps(*rig.CpuEngine(), 3);
    for (const int64_t chunk : {100'000'000, 110'000, 2000}) {
      SCOPED_TRACE(absl::StrCat(testing::PrintToString(overrides), " in chunks of ", chunk));
      ExpectClose(rig.Steps(*Engine(rig, chunk), 3), expected);
    }
  }
}

TEST_P(TensorEngineTest, AgreesWithTheCpuEngineOnHeapsInSomeGroups) {
  EngineRig rig(kSmallSlope);
  std::ranges::fill(std::span(rig.batch.features).last(size_t{2} * 50), 0.5F);
  const EngineRig::Result expected = rig.Steps(*rig.CpuEngine(), 3);
  EXPECT_GE(expected.batch.coincident, 50);
  ExpectClose(rig.Steps(*Engine(rig), 3), expected);
}

TEST_P(TensorEngineTest, TakesItsNeighboursFromAnyBackEnd) {
  EngineRig rig(kSmallSlope);
  for (const NeighbourBackend backend : {NeighbourBackend::kKdTree, NeighbourBackend::kFaiss}) {
    const auto engine =
        MakeTensorEngine(rig.options, {.device = GetParam()},
                         MakeTensorSearch(backend, 200, 2, GetParam(), rig.world.pool));
    ExpectClose(rig.Steps(*engine, 2), rig.Steps(*rig.CpuEngine(), 2));
  }
}

TEST_P(TensorEngineTest, ScoresAStepSoLongThatWeightsUnderflow) {
  EngineRig rig(kSmallSlope, {"algorithm.learning_rate=0.5"});
  const StepScore expected = rig.Steps(*rig.CpuEngine(), 1).last_step;
  ASSERT_GT(expected.kl, 1000);
  EXPECT_NEAR(rig.Steps(*Engine(rig), 1).last_step.kl, expected.kl, 1e-3 * expected.kl);
}

TEST_P(TensorEngineTest, RepeatsToTheByte) {
  const EngineRig rig(kSmallSlope);
  const auto engine = Engine(rig);
  EXPECT_EQ(rig.Steps(*engine, 5).state.policy, rig.Steps(*engine, 5).state.policy);
}

INSTANTIATE_TEST_SUITE_P(All, TensorEngineTest, testing::ValuesIn(Devices()),
                         [](const auto& info) { return info.param.cuda() ? "Cuda" : "Cpu"; });

// Counts the operators that would make the host wait for a GPU.
int waits = 0;

std::unique_ptr<at::ObserverContext> CountWaits(const at::RecordFunction& call) {
  const std::string_view name = call.name();
  // On CPU tensors, cpu() shows as a conversion that names a device and keeps the type.
  const auto inputs = call.inputs();
  const bool to_host =
      name == "aten::to" && inputs.size() == 8 && inputs[3].isDevice() &&
      (inputs[1].isNone() || inputs[1].toScalarType() == inputs[0].toTensor().scalar_type());
  if (to_host || name == "aten::item" || name == "aten::nonzero" || name == "aten::masked_select")
    ++waits;
  return nullptr;
}

TEST(TensorEngine, WaitsForTheDeviceOnceAStep) {
  const EngineRig rig(kSmallSlope);
  const auto engine = MakeTensorEngine(rig.options, {.device = Device()}, MakeTiledSearch());
  Must(engine->Begin(rig.batch, rig.start));
  const at::CallbackHandle handle =
      at::addThreadLocalCallback(at::RecordFunctionCallback(CountWaits).needsInputs(true));
  Must(Ascend(*engine, {.learning_rate = 1e-4, .kl_threshold = 15, .max_steps = 7}, {}));
  at::removeCallback(handle);
  EXPECT_EQ(waits, 7);
}

// While it lives, CPU tensors above a size fail as they would on a full GPU.
class SmallMemory final : public c10::Allocator {
 public:
  explicit SmallMemory(size_t largest) : largest_(largest) { c10::SetCPUAllocator(this); }
  ~SmallMemory() override { c10::SetCPUAllocator(usual_); }
  SmallMemory(const SmallMemory&) = delete;
  SmallMemory& operator=(const SmallMemory&) = delete;

  c10::DataPtr allocate(size_t bytes) override {
    TORCH_CHECK_WITH(OutOfMemoryError, bytes <= largest_, "out of memory");
    return usual_->allocate(bytes);
  }
  c10::DeleterFnPtr raw_deleter() const override { return usual_->raw_deleter(); }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

 private:
  c10::Allocator* usual_ = c10::GetCPUAllocator();
  size_t largest_;
};

TEST(TensorEngine, FallsBackToSmallerChunksInTheMiddleOfAStepOrSaysThatNoneFit) {
  EngineRig rig(kSmallSlope);
  const EngineRig::Result expected = rig.Steps(*rig.CpuEngine(), 1);
  int shrinks = 0;
  const auto engine = MakeTensorEngine(
      rig.options, {.device = Device(), .on_smaller_chunks = [&](int64_t) { ++shrinks; }},
      MakeTiledSearch());
  const BatchScore batch = Must(engine->Begin(rig.batch, rig.start));
  Must(engine->Differentiate());
  {
    const SmallMemory memory(20'000);
    const StepScore score =
        Must(engine->TryStep(rig.world.config.algorithm.optimiser.learning_rate));
    engine->Accept();
    PhaseSeconds phases;
    ExpectClose({batch, score, Must(engine->End(phases))}, expected);
    EXPECT_GT(shrinks, 0);
    ExpectClose(rig.Steps(*engine, 1), expected);
  }
  const SmallMemory memory(1000);
  EXPECT_TRUE(Fails(engine->Begin(rig.batch, rig.start), absl::StatusCode::kResourceExhausted,
                    "does not fit on cpu"));
}

}  // namespace
}  // namespace roam
