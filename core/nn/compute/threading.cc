#include "core/nn/compute/threading.h"

#include <mutex>
#include <utility>

#include <ATen/Parallel.h>
#include <c10/core/AutogradState.h>

namespace roam {

void ComputeOnThisThreadOnly() {
  static std::mutex mutex;
  thread_local bool done = false;
  if (std::exchange(done, true)) return;
  // Otherwise a GPU's backward passes run on autograd's own thread, and may be ordered otherwise.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  const std::scoped_lock lock(mutex);
  at::set_num_threads(1);  // Also sets this thread's OpenMP and MKL counts.
}

}  // namespace roam
