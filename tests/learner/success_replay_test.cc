#include "learner/agents/success_replay.h"

#include "tests/support/learner.h"

namespace roam {
namespace {

class SuccessReplayTest : public testing::Test {
 protected:
  // Episodes of two steps, of which the second pays. Their observations are their `mark`.
  Batch BatchPaying(const std::vector<float>& pay, float mark) const {
    Batch batch{.plan = {.horizon = 2, .group_size = 1}, .steps = {}};
    Trajectories& steps = batch.steps;
    steps.count = static_cast<int>(pay.size());
    steps.horizon = 2;
    steps.observation_width = spec_.observation.width();
    steps.action_width = spec_.action.width();
    steps.feature_width = spec_.feature_width();
    for (const float reward : pay) {
      steps.rewards.insert(steps.rewards.end(), {0, reward});
      steps.endings.insert(steps.endings.end(), {Ending::kNone, Ending::kNone});
    }
    steps.observations.assign(steps.steps() * steps.observation_width, mark);
    steps.next_observations = steps.observations;
    steps.actions.assign(steps.steps() * steps.action_width, -mark);
    steps.features.assign(steps.steps() * steps.feature_width, mark);
    batch.segments = batch.tail = CutAtEndings(steps);
    return batch;
  }

  Batch Mixed(SuccessReplay& replay, const std::vector<float>& pay, float mark) const {
    Batch batch = BatchPaying(pay, mark);
    replay.Mix(batch);
    return batch;
  }

  const EnvSpec spec_ = World("env: {type: gridworld}").spec;
};

TEST_F(SuccessReplayTest, AnEarlierSuccessJoinsEachEpisodeThatEarnedNothing) {
  SuccessReplay replay(spec_, 100);
  EXPECT_EQ(Mixed(replay, {0, 3, 3, 3}, 1).replayed, 0);
  EXPECT_EQ(Mixed(replay, {5, 5}, 2).replayed, 0);

  const Batch batch = Mixed(replay, {0, 7, 0}, 9);
  EXPECT_THAT(batch.steps.rewards, ElementsAre(0, 0, 0, 7, 0, 0, 0, 3, 0, 3));
  ASSERT_EQ(batch.tail.size(), 5);
  EXPECT_EQ(batch.tail.back().first_row, 8);
  EXPECT_EQ(batch.steps.observations.back(), 1);
  EXPECT_EQ(batch.steps.actions.back(), -1);
}

TEST_F(SuccessReplayTest, KeepsTheBestThatFitAndNoPunishment) {
  SuccessReplay replay(spec_, 2);
  Mixed(replay, {0, -4}, 1);
  EXPECT_EQ(Mixed(replay, {0, 2, 8, 4}, 2).replayed, 0);
  EXPECT_THAT(Mixed(replay, {0, 0}, 3).steps.rewards, ElementsAre(0, 0, 0, 0, 0, 8));
}

TEST_F(SuccessReplayTest, GoesOnAlikeFromACheckpoint) {
  SuccessReplay replay(spec_, 100);
  Mixed(replay, {0, 1, 2, 3, 4, 5}, 1);
  TensorFile saved;
  replay.Save(saved);
  SuccessReplay resumed(spec_, 100);
  Must(resumed.Restore(saved));
  const Batch batch = Mixed(resumed, {0, 0, 0}, 2);
  EXPECT_EQ(batch.replayed, 3);
  EXPECT_EQ(batch.steps.rewards, Mixed(replay, {0, 0, 0}, 2).steps.rewards);
}

}  // namespace
}  // namespace roam
