#pragma once

// Include from .cc files only: LibTorch's headers are slow to compile.

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

#include <mutex>
#include <type_traits>
#include <utility>

namespace roam {

// A CPU tensor over memory that it does not own. Write to it only if `data` is not const.
template <typename T>
at::Tensor Borrow(T* data, at::IntArrayRef shape) {
  using Element = std::remove_const_t<T>;
  return at::from_blob(const_cast<Element*>(data), shape, at::dtype<Element>());
}

// Keeps LibTorch, MKL and OpenMP from spreading this thread's work: the way they split it changes
// the rounding, and roam has threads of its own.
inline void ComputeOnThisThreadOnly() {
  static std::mutex mutex;
  thread_local bool done = false;
  if (std::exchange(done, true)) return;
  const std::scoped_lock lock(mutex);
  at::set_num_threads(1);
}

}  // namespace roam
