#include "core/base/system/thread_pool.h"

#include <utility>

#include "core/base/status.h"

namespace roam {
namespace {

thread_local const ThreadPool* pool_of_current_task = nullptr;

absl::Status RunTask(const ThreadPool::Task& task, int64_t index) {
  return Catching("a worker thread", [&] { return task(index); });
}

}  // namespace

ThreadPool::ThreadPool(int threads) {
  for (int i = 1; i < threads; ++i) helpers_.emplace_back([this] { Help(); });
}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  work_arrived_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

absl::Status ThreadPool::ForEach(int64_t count, const Task& task) {
  if (count <= 1 || helpers_.empty() || pool_of_current_task == this) {
    for (int64_t i = 0; i < count; ++i) ROAM_RETURN_IF_ERROR(RunTask(task, i));
    return absl::OkStatus();
  }
  std::unique_lock lock(mutex_);
  task_ = &task;
  count_ = count;
  next_ = 0;
  error_index_ = count;
  work_arrived_.notify_all();
  Drain(lock);
  work_finished_.wait(lock, [this] { return running_ == 0; });
  return std::exchange(error_, absl::OkStatus());
}

void ThreadPool::Help() {
  std::unique_lock lock(mutex_);
  while (!closing_) {
    Drain(lock);
    work_finished_.notify_one();
    work_arrived_.wait(lock, [this] { return closing_ || next_ < count_; });
  }
}

void ThreadPool::Drain(std::unique_lock<std::mutex>& lock) {
  const ThreadPool* outer = std::exchange(pool_of_current_task, this);
  while (next_ < count_) {
    const int64_t index = next_++;
    ++running_;
    lock.unlock();
    absl::Status status = RunTask(*task_, index);
    lock.lock();
    --running_;
    if (!status.ok() && index < error_index_) {
      error_ = std::move(status);
      error_index_ = index;
      next_ = count_;
    }
  }
  pool_of_current_task = outer;
}

}  // namespace roam
