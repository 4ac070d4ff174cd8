#pragma once

// Include from .cc files only: LibTorch's headers are slow to compile.

#include <type_traits>

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

namespace roam {

// A CPU tensor over memory that it does not own. Write to it only if `data` is not const.
template <typename T>
at::Tensor Borrow(T* data, at::IntArrayRef shape) {
  using Element = std::remove_const_t<T>;
  return at::from_blob(const_cast<Element*>(data), shape, at::dtype<Element>());
}

}  // namespace roam
