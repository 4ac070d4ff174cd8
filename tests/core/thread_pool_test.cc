#include "core/base/system/thread_pool.h"

#include <latch>

#include "tests/support/matchers.h"

namespace roam {
namespace {

TEST(ThreadPool, RunsEveryTaskOnceWhenLoopsNest) {
  ThreadPool pool(3);
  std::vector<int> runs(100);
  for (int round = 0; round < 50; ++round) {
    Must(pool.ForEach(10, [&](int64_t outer) {
      return pool.ForEach(10, [&](int64_t inner) {
        ++runs[outer * 10 + inner];
        return absl::OkStatus();
      });
    }));
  }
  EXPECT_THAT(runs, Each(50));
}

TEST(ThreadPool, UsesAllItsThreadsAndReportsTheLowestError) {
  ThreadPool pool(3);
  std::latch all_running(3);
  const absl::Status status = pool.ForEach(3, [&](int64_t index) {
    all_running.arrive_and_wait();
    return index == 0 ? absl::OkStatus() : BadInput("task ", index);
  });
  EXPECT_TRUE(IsBadInput(status, "task 1"));
}

TEST(ThreadPool, IdleThreadsJoinALoopInsideATask) {
  ThreadPool pool(3);
  for (const int64_t busy : {0, 1}) {
    std::latch all_running(3);
    EXPECT_TRUE(pool.ForEach(2,
                             [&](int64_t outer) {
                               return pool.ForEach(outer == busy ? 3 : 0, [&](int64_t) {
                                 all_running.arrive_and_wait();
                                 return absl::OkStatus();
                               });
                             })
                    .ok());
  }
}

TEST(ThreadPool, KeepsTheErrorsOfOverlappingLoopsApart) {
  ThreadPool pool(3);
  std::vector<std::jthread> callers;
  callers.reserve(4);
  for (int caller = 0; caller < 4; ++caller) {
    callers.emplace_back([&, caller] {
      for (int round = 0; round < 200; ++round) {
        const absl::Status status = pool.ForEach(8, [&](int64_t index) {
          return index == caller ? BadInput("of ", caller) : absl::OkStatus();
        });
        EXPECT_EQ(status, BadInput("of ", caller));
      }
    });
  }
}

TEST(ThreadPool, TurnsAnExceptionIntoAnErrorAndCarriesOn) {
  ThreadPool pool(2);
  EXPECT_TRUE(
      Fails(pool.ForEach(4, [](int64_t) -> absl::Status { throw std::logic_error("oops"); }),
            absl::StatusCode::kInternal, "oops"));
  EXPECT_TRUE(pool.ForEach(4, [](int64_t) { return absl::OkStatus(); }).ok());
}

}  // namespace
}  // namespace roam
