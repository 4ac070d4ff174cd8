#pragma once

#include "core/base/status.h"
#include "core/base/system/thread_pool.h"
#include "core/nn/compute/device.h"
#include "core/nn/compute/threading.h"

namespace roam {

// The rows that one thread takes through a network at a time, so that they stay in its cache.
inline constexpr int64_t kRowsPerCpuPiece = 1024;
// The partial sums of a gradient that are kept at once, and so the most threads that can help.
inline constexpr int64_t kMaxPartialSums = 64;

// Where a learner's arithmetic runs.
struct Compute {
  // Calls task(0) ... task(count - 1): on the pool's threads with the CPU's kernels, and else in
  // order, with exceptions passing through.
  absl::Status ForEach(int64_t count, const ThreadPool::Task& task) const {
    ComputeOnThisThreadOnly();
    if (kernels) {
      return pool->ForEach(count, [&](int64_t index) {
        ComputeOnThisThreadOnly();
        return task(index);
      });
    }
    for (int64_t index = 0; index < count; ++index) ROAM_RETURN_IF_ERROR(task(index));
    return absl::OkStatus();
  }

  ThreadPool* pool = nullptr;
  Device device = {};
  // Whether the hand-written CPU kernels run beneath autograd. A GPU has none.
  bool kernels = !device.cuda();
};

}  // namespace roam
