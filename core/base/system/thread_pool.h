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
// Threads: one loop at a time. A loop started from inside a task runs on that task's thread.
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
  void Help();
  // Runs tasks until none is left to start. Holds `lock` between tasks.
  void Drain(std::unique_lock<std::mutex>& lock);

  // Standard rather than Abseil locks: the GPU check builds this against any Abseil version.
  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable work_finished_;
  const Task* task_ = nullptr;
  int64_t count_ = 0;
  int64_t next_ = 0;
  int running_ = 0;
  int64_t error_index_ = 0;
  absl::Status error_;
  bool closing_ = false;
  std::vector<std::thread> helpers_;
};

}  // namespace roam
