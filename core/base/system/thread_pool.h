#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/status/status.h"

namespace roam {

// Spreads loops over a fixed set of threads, the caller's among them.
//
// Threads: loops may overlap, and a task may start one. Idle threads join the oldest loop.
class ThreadPool {
 public:
  using Task = std::function<absl::Status(int64_t index)>;

  explicit ThreadPool(int threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int threads() const { return static_cast<int>(helpers_.size()) + 1; }

  // Calls task(0) ... task(count - 1) and waits for them. After a failure no further task starts,
  // and the error of the lowest index comes back. Exceptions become errors.
  absl::Status ForEach(int64_t count, const Task& task);

 private:
  struct Loop;

  // Runs tasks of `scope` and of loops started inside it, or of any loop if it is null, until
  // `done`. Holds `lock` between tasks.
  void Work(const Loop* scope, std::unique_lock<std::mutex>& lock,
            const std::function<bool()>& done);
  void RunNextTask(Loop& loop, std::unique_lock<std::mutex>& lock);

  static thread_local const Loop* loop_of_this_thread;

  // Standard rather than Abseil locks: the GPU check builds this against any Abseil version.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Loop*> loops_;
  bool closing_ = false;
  std::vector<std::thread> helpers_;
};

}  // namespace roam
