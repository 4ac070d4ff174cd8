#pragma once

#include <cstdint>

#include "core/nn/compute/tensor.h"

namespace roam {

// Adam (Kingma and Ba, 2015) on one flat vector, by LibTorch's fused step.
struct Adam {
  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.999;

  explicit Adam(const Tensor& parameters)
      : mean(parameters.new_zeros(parameters.sizes())), square(mean.clone()) {}

  // Moves `parameters` against the gradient, in place. Where `skip` is a float 1 on the device,
  // only `steps` changes, which the caller takes back once it has read that.
  void Step(const Tensor& gradient, double learning_rate, const Tensor& parameters,
            const Tensor& skip = {});

  Tensor mean;
  Tensor square;
  int64_t steps = 0;
};

}  // namespace roam
