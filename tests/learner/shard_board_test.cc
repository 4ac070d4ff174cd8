#include "learner/fleet/shard_board.h"

#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

class ShardBoardTest : public testing::Test {
 protected:
  void Post(ShardBoard& board) const {
    auto batch = std::make_shared<WantedBatch>();
    batch->plan = {.epoch = 7, .trajectories = 2, .horizon = 1, .group_size = 1, .shard_size = 1};
    board.Post(batch, Trajectories(spec_, 2, 1));
  }

  // A shard that can be told from others by its reward.
  Trajectories Marked(float reward) const {
    Trajectories shard(spec_, 1, 1);
    shard.rewards = {reward};
    return shard;
  }

  ShardBoard::Lease* Take(ShardBoard& board, const std::string& actor = "actor") {
    return board.Acquire(actor, absl::ZeroDuration(), [this] { ++revoked_; });
  }

  static absl::StatusOr<Trajectories> Result(ShardBoard& board) {
    return board.Await(absl::ZeroDuration()).value_or(absl::UnavailableError("not yet"));
  }

  EnvSpec spec_ = World(kSmallSlope).spec;
  int revoked_ = 0;
};

TEST_F(ShardBoardTest, OrdersByIndexAndLeasesAFailedShardAgain) {
  ShardBoard board({.lease_timeout_seconds = 1e6, .min_straggler_seconds = 1e6});
  Post(board);
  ShardBoard::Lease* first = Take(board);
  board.Deliver(Take(board), Marked(1));
  EXPECT_EQ(Take(board), nullptr);
  EXPECT_FALSE(Result(board).ok());

  board.Fail(first, absl::UnavailableError("gone")).IgnoreError();
  ShardBoard::Lease* again = Take(board);
  EXPECT_TRUE(again->repeated());
  board.Deliver(again, Marked(0));
  EXPECT_THAT(Must(Result(board)).rewards, ElementsAre(0, 1));
}

TEST_F(ShardBoardTest, AStragglersShardGoesToOneMoreActorAndTheFirstAnswerCounts) {
  ShardBoard board({.lease_timeout_seconds = 1e6, .min_straggler_seconds = 0});
  Post(board);
  ShardBoard::Lease* straggler = Take(board);
  board.Deliver(Take(board), Marked(1));
  ShardBoard::Lease* helper = nullptr;
  ASSERT_TRUE(Eventually([&] { return (helper = Take(board)) != nullptr; }));
  EXPECT_EQ(helper->shard(), 0);
  EXPECT_EQ(Take(board), nullptr);
  board.Deliver(helper, Marked(2));
  board.Deliver(straggler, Marked(3));
  EXPECT_THAT(Must(Result(board)).rewards, ElementsAre(2, 1));
}

TEST_F(ShardBoardTest, IgnoresAnAnswerToAnEarlierBatch) {
  ShardBoard board({.lease_timeout_seconds = 1e6});
  Post(board);
  ShardBoard::Lease* late = Take(board);
  Post(board);
  board.Deliver(late, Marked(9));
  board.Deliver(Take(board), Marked(1));
  board.Deliver(Take(board), Marked(2));
  EXPECT_THAT(Must(Result(board)).rewards, ElementsAre(1, 2));
}

TEST_F(ShardBoardTest, RevokesALeaseWhoseStepsStandStill) {
  ShardBoard board({.lease_timeout_seconds = 0.05});
  Post(board);
  ShardBoard::Lease* lease = Take(board);
  EXPECT_TRUE(Eventually([&] {
    board.ReportProgress(lease, 1);
    return !Result(board).ok() && revoked_ == 1;
  }));
  EXPECT_TRUE(Fails(board.Fail(lease, absl::UnavailableError("")),
                    absl::StatusCode::kDeadlineExceeded, "no progress"));
}

TEST_F(ShardBoardTest, OneFaultyActorCannotFailABatchWhileOthersAreBusy) {
  ShardBoard board({.lease_timeout_seconds = 1e6});
  Post(board);
  ShardBoard::Lease* busy = Take(board, "healthy");
  for (int i = 0; i < 50; ++i)
    board.Fail(Take(board, "faulty"), absl::InternalError("boom")).IgnoreError();
  board.Deliver(busy, Marked(0));
  board.Deliver(Take(board, "healthy"), Marked(1));
  EXPECT_THAT(Must(Result(board)).rewards, ElementsAre(0, 1));
}

TEST_F(ShardBoardTest, GivesUpOnAShardThatFailsEverywhere) {
  ShardBoard board({.lease_timeout_seconds = 1e6, .max_errors = 2});
  Post(board);
  for (int i = 0; i < 5; ++i)
    board.Fail(Take(board), absl::UnavailableError("pre-empted")).IgnoreError();
  board.Fail(Take(board), absl::InternalError("boom")).IgnoreError();
  EXPECT_TRUE(absl::IsUnavailable(Result(board).status()));
  board.Fail(Take(board), absl::InternalError("boom")).IgnoreError();
  EXPECT_TRUE(Fails(Result(board), absl::StatusCode::kInternal,
                    "shard 0 of epoch 7 failed 7 times; last: boom"));
}

}  // namespace
}  // namespace roam
