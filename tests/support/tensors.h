#pragma once

#include <vector>

#include <c10/util/accumulate.h>

#include "core/base/random.h"
#include "core/nn/compute/tensor.h"

namespace roam {

inline std::vector<double> Numbers(const Tensor& tensor) {
  return Download<std::vector<double>>(tensor.detach());
}

inline Tensor TensorOf(const std::vector<float>& values, int64_t columns, Device device = {}) {
  return Upload(values, {std::ssize(values) / columns, columns}, device);
}

inline Tensor UniformTensor(at::IntArrayRef shape, double low, double high, uint64_t seed = 2) {
  Rng rng(seed);
  std::vector<float> values(c10::multiply_integers(shape));
  for (float& value : values) value = static_cast<float>(rng.Uniform(low, high));
  return Upload(values, shape);
}

}  // namespace roam
