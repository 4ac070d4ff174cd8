#pragma once

#include <cstdint>
#include <span>

#include <ATen/core/Tensor.h>

#include "core/base/policy/architecture.h"

namespace roam {

// These take tensors on any device, are differentiable by autograd, and throw as LibTorch does.
// `parameters` is flat. `fresh` is as in StepInputs, and read only if the network is recurrent.

// Network::Forward(), from `inputs` [rows, width].
at::Tensor TensorOutputs(const PolicyArchitecture& architecture, const at::Tensor& parameters,
                         const at::Tensor& inputs, std::span<const uint8_t> fresh);

// Policy::LogProbs(), from `inputs` and `actions` [trajectories, horizon, width]. Returns float64
// [trajectories, horizon].
at::Tensor TensorLogProbs(const PolicyArchitecture& architecture, const at::Tensor& parameters,
                          const at::Tensor& inputs, std::span<const uint8_t> fresh,
                          const at::Tensor& actions);

}  // namespace roam
