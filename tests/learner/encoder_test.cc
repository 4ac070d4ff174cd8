#include "learner/entropy/encoder.h"

#include <cmath>

#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

class EncoderTest : public testing::Test {
 protected:
  std::vector<float> Encode(uint64_t run_seed, int epoch, int threads = 2) {
    ThreadPool pool(threads);
    RolloutPlan plan = world_.Plan();
    plan.epoch = epoch;
    const RandomEncoder encoder(world_.spec.observation,
                                {.features = world_.spec.evaluation.features}, run_seed);
    std::vector<float> codes = Must(encoder.Encode(plan, batch_, pool));
    EXPECT_EQ(codes.size(), 64 * batch_.steps());
    return codes;
  }

  static double LargestGap(std::span<const float> a, std::span<const float> b) {
    double gap = 0;
    for (size_t i = 0; i < a.size(); ++i) gap = std::max<double>(gap, std::abs(a[i] - b[i]));
    return gap;
  }

  static constexpr double kJitterAndRounding = 0.00101;
  World world_{kSmallMiniGrid};
  Trajectories batch_ = world_.Collect(world_.Plan(), world_.FreshPolicy());
};

TEST_F(EncoderTest, BelongsToTheRunWhileItsJitterChangesWithTheEpoch) {
  const std::vector<float> codes = Encode(7, 1);
  EXPECT_EQ(Encode(7, 1, 1), codes);
  EXPECT_NE(Encode(7, 2), codes);
  EXPECT_LE(LargestGap(Encode(7, 2), codes), kJitterAndRounding);
  EXPECT_GT(LargestGap(Encode(8, 1), codes), 0.1);
}

TEST_F(EncoderTest, KeepsEqualViewsCloseButApartAndOthersFar) {
  const std::vector<float> codes = Encode(7, 1);
  const auto view = [&](int64_t step) {
    return Rows(batch_.features, batch_.feature_width, step).last(147);
  };
  int equal = 0;
  int far = 0;
  for (int64_t step = 1; step < batch_.steps(); ++step) {
    const double gap = LargestGap(Rows(codes, 64, step - 1), Rows(codes, 64, step));
    far += gap > 0.1 ? 1 : 0;
    if (!std::ranges::equal(view(step - 1), view(step))) continue;
    ++equal;
    EXPECT_GT(gap, 0);
    EXPECT_LE(gap, kJitterAndRounding);
  }
  EXPECT_GT(equal, 20);
  EXPECT_GT(far, 20);
}

}  // namespace
}  // namespace roam
