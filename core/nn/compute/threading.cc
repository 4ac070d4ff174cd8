#include "core/nn/compute/threading.h"

#include <mutex>
#include <utility>

#include <ATen/Parallel.h>

namespace roam {

void ComputeOnThisThreadOnly() {
  static std::mutex mutex;
  thread_local bool done = false;
  if (std::exchange(done, true)) return;
  const std::scoped_lock lock(mutex);
  at::set_num_threads(1);  // Also sets this thread's OpenMP and MKL counts.
}

}  // namespace roam
