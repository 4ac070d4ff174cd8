// When steps leave gRPC for a Unix socket. The conformance suite holds them to the same answers.

#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

CmpDraw Car() { return {.cmp = 0, .parameters = {0.0015, 0.0025}}; }

class Shortcuts : public testing::Test {
 protected:
  std::unique_ptr<BatchedEnv> OpenCars(int slots, bool shortcut = true) {
    return Must(server_.Connect(60, shortcut)
                    ->Open({.settings = R"({"type":"mountain-car"})", .slots = slots}));
  }

  static SlotStates AfterResets(BatchedEnv& env, int count) {
    std::vector<SlotReset> resets(count);
    for (int i = 0; i < count; ++i) resets[i] = {.slot = i, .draw = Car(), .seed = i + 1U};
    Must(env.Reset(resets));
    return env.states();
  }

  TestEnvServer server_;
};

TEST_F(Shortcuts, IsTakenOnlyIfOfferedAndEndsWithItsStream) {
  const auto plain = OpenCars(3, /*shortcut=*/false);
  const SlotStates expected = AfterResets(*plain, 3);
  EXPECT_EQ(server_.Shortcuts(), 0);
  auto quick = OpenCars(3);
  EXPECT_EQ(AfterResets(*quick, 3), expected);
  EXPECT_EQ(server_.Shortcuts(), 1);
  quick.reset();
  EXPECT_EQ(server_.Shortcuts(), 0);
}

TEST_F(Shortcuts, IsDeclinedIfTheStatesWouldNotFit) {
  const auto env = OpenCars(4000);
  EXPECT_EQ(AfterResets(*env, 2), AfterResets(*OpenCars(4000, /*shortcut=*/false), 2));
  EXPECT_EQ(server_.Shortcuts(), 0);
}

TEST_F(Shortcuts, GivesWayToTheStreamForALargeRequest) {
  const auto env = OpenCars(1);
  const SlotStates expected = AfterResets(*env, 1);
  EXPECT_EQ(server_.Shortcuts(), 1);
  Must(env->Step({{1.0F}}));
  Must(env->Reset(std::vector<SlotReset>(10'000, {.slot = 0, .draw = Car(), .seed = 1})));
  EXPECT_EQ(server_.Shortcuts(), 0);
  EXPECT_EQ(env->states(), expected);
}

}  // namespace
}  // namespace roam
