// What a policy remembers, and that actors and the learner see the same of it.

#include <cmath>
#include <numbers>

#include "core/nn/policy.h"
#include "tests/support/matchers.h"
#include "tests/support/scoring.h"

namespace roam {
namespace {

// The inputs of one trajectory of numbers, whose third step ends an episode.
Floats InputsOf(const PolicyWeights& weights, const std::vector<float>& observations) {
  Trajectories steps = StepsOf(weights.architecture, 1, observations, {});
  steps.endings[2] = Ending::kTerminated;
  ThreadPool pool(1);
  return Download<Floats>(
      Must(EncodeSteps(weights, {}, steps, WholeTrajectories(steps), {.pool = &pool})).rows);
}

PolicyWeights Remembering(const MemoryPlan& memory) {
  return InitialWeights({.observation_width = 1, .hidden = {6}, .outputs = 1, .memory = memory}, 0,
                        1);
}

TEST(Memory, AWindowHoldsEarlierObservationsOfThisEpisode) {
  EXPECT_THAT(InputsOf(Remembering({.kind = MemoryKind::kWindow, .window = 2}), {1, 2, 3, 4}),
              ElementsAre(1, 1, 1, 2, 1, 1, 3, 2, 1, 4, 4, 4));
}

TEST(Memory, TracesAverageEarlierObservations) {
  EXPECT_THAT(
      InputsOf(Remembering({.kind = MemoryKind::kTraces, .decays = {0, 0.75}}), {8, 4, 1, 5}),
      ElementsAre(8, 8, 8, 4, 8, 8, 1, 4, 7, 5, 5, 5));
}

TEST(Memory, TracesOverCellsCountFadingVisits) {
  const MemoryPlan cells{.kind = MemoryKind::kTraces,
                         .decays = {0.5},
                         .over_cells = true,
                         .grid = {.axes = {0}, .bins = 2, .low = {0}, .high = {2}}};
  const auto ln = [](float visits) { return std::log1p(visits); };
  EXPECT_THAT(InputsOf(Remembering(cells), {0, 9, -9, 1}),
              Pointwise(FloatNear(1e-6), std::vector<float>{0, ln(1), 0, 9, ln(0.5), ln(1), -9,
                                                            ln(1.25), ln(0.5), 1, 0, ln(1)}));
}

TEST(Normaliser, ShiftsScalesAndClips) {
  PolicyWeights weights = Remembering({});
  weights.architecture.normalised = true;
  weights.normaliser = {3, 2};
  EXPECT_THAT(InputsOf(weights, {3, 4, 100, -100}), ElementsAre(0, 2, 10, -10));
}

struct MemoryCase {
  std::string name;
  MemoryPlan plan;
};

class MemoryTest : public testing::TestWithParam<MemoryCase> {
 protected:
  static constexpr int kEnding = 2;

  // One slot's actions, each from the same noise.
  std::vector<float> Act(const std::vector<float>& observations) const {
    const auto session = policy_->StartSession(1, {});
    std::vector<float> actions(observations.size());
    for (size_t t = 0; t < actions.size(); ++t) {
      Rng noise(7);
      Must(session->Act({&observations[t], 1}, {&noise, 1}, {&actions[t], 1}));
      if (t == kEnding) session->Forget(0);
    }
    return actions;
  }

  std::unique_ptr<Policy> policy_ = Must(MakePolicy(Remembering(GetParam().plan)));
};

TEST_P(MemoryTest, ThePastMattersUntilTheEpisodeEnds) {
  const std::vector<float> actions = Act({-1, 0.5, 0.2, 0.7, 0.1});
  const std::vector<float> other = Act({1, 0.5, 0.2, 0.7, 0.1});
  EXPECT_NE(actions[1], other[1]);
  EXPECT_NE(actions[2], other[2]);
  EXPECT_EQ(actions[3], other[3]);
  EXPECT_EQ(actions[4], other[4]);
}

// Every action is its mean plus the same noise, so all must score alike if the means agree.
TEST_P(MemoryTest, TheLearnerScoresWhatTheActorSampled) {
  const std::vector<float> observations = {-1, 0.5, 0.2, 0.7, 0.1, -0.6};
  const std::vector<float> actions = Act(observations);
  Trajectories steps = StepsOf(policy_->architecture(), 1, observations, actions);
  steps.endings[kEnding] = Ending::kTruncated;
  const std::vector<double> log_probs = Must(LogProbsOf(Remembering(GetParam().plan), steps));
  const double noise = Rng(7).Normal();
  EXPECT_THAT(log_probs,
              Each(DoubleNear(-(noise * noise + std::log(2 * std::numbers::pi)) / 2, 1e-5)));
}

INSTANTIATE_TEST_SUITE_P(
    All, MemoryTest,
    testing::Values(MemoryCase{"Window", {.kind = MemoryKind::kWindow, .window = 3}},
                    MemoryCase{"Traces", MemoryPlan::UsualTraces()},
                    MemoryCase{"Cells",
                               {.kind = MemoryKind::kTraces,
                                .decays = {0.9},
                                .over_cells = true,
                                .grid = {.axes = {0}, .bins = 4, .low = {-1}, .high = {1}}}},
                    MemoryCase{"Gru", {.kind = MemoryKind::kGru, .units = 4}}),
    ByName());

TEST(Mixture, DrawsOneMemberAnEpisodeByItsShare) {
  constexpr int kSlots = 4000;
  // Each member is a weight, a bias and a log_std; the second's action is always 1.
  const auto mixture = Must(MakePolicy({.architecture = {.observation_width = 1, .outputs = 1},
                                        .parameters = {0, 0, -20, 0, 1, -20},
                                        .shares = {0.75, 0.25}}));
  const auto session = mixture->StartSession(kSlots, {});
  std::vector<Rng> noise(kSlots);
  for (int slot = 0; slot < kSlots; ++slot) noise[slot] = Rng(slot);
  const auto members = [&] {
    std::vector<float> actions(kSlots);
    Must(session->Act(std::vector<float>(kSlots), noise, actions));
    for (float& action : actions) action = std::round(action);
    return actions;
  };
  const std::vector<float> first = members();
  EXPECT_NEAR(std::ranges::count(first, 1), 1000, 100);
  EXPECT_EQ(members(), first);
  for (int slot = 0; slot < kSlots; ++slot) session->Forget(slot);
  EXPECT_NE(members(), first);
}

}  // namespace
}  // namespace roam
