#pragma once

// Include from .cc files only: LibTorch's headers are slow to compile.

#include <type_traits>

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

#include "core/nn/device.h"

namespace roam {

// A CPU tensor over memory that it does not own. Write to it only if `data` is not const.
template <typename T>
at::Tensor Borrow(T* data, at::IntArrayRef shape) {
  using Element = std::remove_const_t<T>;
  return at::from_blob(const_cast<Element*>(data), shape, at::dtype<Element>());
}

// A copy on `device`.
template <typename Array>
at::Tensor Upload(const Array& values, at::IntArrayRef shape, Device device) {
  return Borrow(values.data(), shape)
      .to(at::Device(device.name()), /*non_blocking=*/false, /*copy=*/true);
}

// The elements, in row-major order. Waits for the device.
template <typename Array>
Array Download(const at::Tensor& tensor) {
  const at::Tensor host = tensor.cpu().contiguous();
  const auto* data = host.const_data_ptr<typename Array::value_type>();
  return Array(data, data + host.numel());
}

}  // namespace roam
