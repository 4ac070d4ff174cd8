#include "core/base/system/thread_pool.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"

namespace roam {
namespace {

absl::Status RunTask(const ThreadPool::Task& task, int64_t index) {
  return Catching("a worker thread", [&] { return task(index); });
}

}  // namespace

struct ThreadPool::Loop {
  const Task* task;
  int64_t count;
  const Loop* parent;
  int64_t next = 0;
  int running = 0;
  int64_t error_index = count;
  absl::Status error = absl::OkStatus();

  bool finished() const { return next == count && running == 0; }
  bool IsWithin(const Loop* scope) const {
    return scope == nullptr || this == scope || (parent != nullptr && parent->IsWithin(scope));
  }
};

thread_local const ThreadPool::Loop* ThreadPool::loop_of_this_thread = nullptr;

ThreadPool::ThreadPool(int threads) {
  for (int i = 1; i < threads; ++i) {
    helpers_.emplace_back([this] {
      std::unique_lock lock(mutex_);
      Work(nullptr, lock, [this] { return closing_; });
    });
  }
}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

absl::Status ThreadPool::ForEach(int64_t count, const Task& task) {
  if (count <= 1 || helpers_.empty()) {
    for (int64_t i = 0; i < count; ++i) ROAM_RETURN_IF_ERROR(RunTask(task, i));
    return absl::OkStatus();
  }
  Loop loop{.task = &task, .count = count, .parent = loop_of_this_thread};
  std::unique_lock lock(mutex_);
  loops_.push_back(&loop);
  changed_.notify_all();
  Work(&loop, lock, [&] { return loop.finished(); });
  std::erase(loops_, &loop);
  return loop.error;
}

void ThreadPool::Work(const Loop* scope, std::unique_lock<std::mutex>& lock,
                      const std::function<bool()>& done) {
  while (!done()) {
    const auto open = std::ranges::find_if(loops_, [&](const Loop* loop) {
      return loop->next < loop->count && loop->IsWithin(scope);
    });
    if (open == loops_.end()) {
      changed_.wait(lock);
      continue;
    }
    Loop& loop = **open;
    RunNextTask(loop, lock);
    if (&loop != scope && loop.finished()) changed_.notify_all();
  }
}

void ThreadPool::RunNextTask(Loop& loop, std::unique_lock<std::mutex>& lock) {
  const int64_t index = loop.next++;
  ++loop.running;
  lock.unlock();
  const Loop* outer = std::exchange(loop_of_this_thread, &loop);
  absl::Status status = RunTask(*loop.task, index);
  loop_of_this_thread = outer;
  lock.lock();
  --loop.running;
  if (!status.ok() && index < loop.error_index) {
    loop.error = std::move(status);
    loop.error_index = index;
    loop.next = loop.count;
  }
}

}  // namespace roam
