#pragma once

#include <vector>

#include "core/nn/layers.h"

namespace roam {

// From inputs to outputs: a convolution and a GRU if the architecture has them, then the linear
// layers. Actors, learners, the CPU and CUDA all run this one definition.
//
// Threads: immutable.
class Network {
 public:
  // With `kernels`, tensors must be on the CPU.
  Network(PolicyArchitecture architecture, bool kernels);

  const PolicyArchitecture& architecture() const { return architecture_; }

  // Maps `inputs` [rows, InputWidth()] to [rows, outputs]. `parameters` is flat, in the order of
  // the architecture's Layout().
  Tensor Forward(const Tensor& parameters, const Tensor& inputs, Recurrence recurrence = {}) const;

 private:
  PolicyArchitecture architecture_;
  std::vector<ParameterBlock> layout_;
  bool kernels_;
};

}  // namespace roam
