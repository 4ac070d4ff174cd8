#pragma once

#include <ATen/core/Tensor.h>

#include "core/base/policy/architecture.h"

namespace roam {

// Policy::LogProbs() for tensors on any device, differentiable by autograd. Throws as LibTorch
// does.
//
// Takes the flat `parameters`, `observations` [trajectories, horizon, width] and `actions`
// [trajectories, horizon, width]. Returns float64 [trajectories, horizon].
at::Tensor TensorLogProbs(const PolicyArchitecture& architecture, const at::Tensor& parameters,
                          const at::Tensor& observations, const at::Tensor& actions);

}  // namespace roam
