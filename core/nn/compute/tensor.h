#pragma once

// LibTorch's headers are slow to compile, so the headers that cli/ and study/ read leave this out.

#include <span>
#include <type_traits>

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

#include "core/nn/compute/device.h"

namespace roam {

// Functions on tensors throw as LibTorch does. Threads of the pool, an agent's caller and a
// policy's session turn that into a status.
using Tensor = at::Tensor;

// A CPU tensor over memory that it does not own. Write to it only if `data` is not const.
template <typename T>
Tensor Borrow(T* data, at::IntArrayRef shape) {
  using Element = std::remove_const_t<T>;
  return at::from_blob(const_cast<Element*>(data), shape, at::dtype<Element>());
}

// The elements of a contiguous CPU tensor, in place.
template <typename T = float>
std::span<T> Elements(const Tensor& tensor) {
  return {tensor.data_ptr<T>(), static_cast<size_t>(tensor.numel())};
}

// A CPU tensor on `device`. It may be freed at once. A small one goes through pinned memory, so
// that the host does not wait for the work that is queued ahead of the copy.
inline Tensor ToDevice(const Tensor& tensor, at::Device device) {
  constexpr size_t kLargestPinned = 1 << 24;
  if (device.is_cpu()) return tensor;
  return (tensor.nbytes() <= kLargestPinned ? tensor.contiguous().pin_memory() : tensor)
      .to(device, /*non_blocking=*/true);
}

inline Tensor ToDevice(const Tensor& tensor, Device device) {
  return device.cuda() ? ToDevice(tensor, at::Device(device.name())) : tensor;
}

// A vector of `values`, on the device of `other`.
template <typename Array>
Tensor Beside(const Tensor& other, const Array& values) {
  const Tensor borrowed = Borrow(values.data(), {std::ssize(values)});
  return other.is_cpu() ? borrowed.clone() : ToDevice(borrowed, other.device());
}

// A copy on `device`.
template <typename Array>
Tensor Upload(const Array& values, at::IntArrayRef shape, Device device = {}) {
  const Tensor borrowed = Borrow(values.data(), shape);
  return device.cuda() ? ToDevice(borrowed, device) : borrowed.clone();
}

// The elements, in row-major order and as the array's type. Waits for the device.
template <typename Array>
Array Download(const Tensor& tensor) {
  using Element = Array::value_type;
  const Tensor host = tensor.cpu().to(c10::CppTypeToScalarType<Element>::value).contiguous();
  const auto* data = host.const_data_ptr<Element>();
  return Array(data, data + host.numel());
}

}  // namespace roam
