#include "core/nn/mlp.h"

#include <algorithm>
#include <array>

#include <ATen/ops/addmm.h>
#include <ATen/ops/mm.h>
#include <c10/core/InferenceMode.h>

#include "core/base/status.h"
#include "core/base/vectorised.h"
#include "core/nn/threading.h"
#include "core/nn/torch_interop.h"

namespace roam {
namespace {

// Below this many inputs, MKL is several times faster at the transposed weight gradient.
constexpr int64_t kThinLayer = 8;

ROAM_VECTORISED void AddBias(std::span<const float> bias, bool relu, std::span<float> matrix) {
  for (size_t start = 0; start < matrix.size(); start += bias.size()) {
    float* __restrict row = &matrix[start];
    if (relu) {
      for (size_t i = 0; i < bias.size(); ++i) row[i] = std::max(row[i] + bias[i], 0.0F);
    } else {
      for (size_t i = 0; i < bias.size(); ++i) row[i] += bias[i];
    }
  }
}

ROAM_VECTORISED void AddColumnSums(std::span<const float> matrix, std::span<float> sums) {
  float* __restrict total = sums.data();
  for (size_t start = 0; start < matrix.size(); start += sums.size()) {
    for (size_t i = 0; i < sums.size(); ++i) total[i] += matrix[start + i];
  }
}

// Multiplies by the activation's slope, which its outputs tell.
ROAM_VECTORISED void ThroughActivation(Activation activation, std::span<const float> outputs,
                                       std::span<float> derivative) {
  float* __restrict by = derivative.data();
  if (activation == Activation::kRelu) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      const float value = by[i];
      by[i] = outputs[i] > 0 ? value : 0;
    }
  } else {
    for (size_t i = 0; i < outputs.size(); ++i) by[i] *= 1 - outputs[i] * outputs[i];
  }
}

// Grows but never shrinks, because growing a vector writes every new element.
std::span<float> AtLeast(Floats& buffer, int64_t size) {
  if (std::ssize(buffer) < size) buffer.resize(size);
  return std::span(buffer).first(size);
}

}  // namespace

Mlp::Mlp(std::span<const ParameterBlock> blocks, Activation activation) : activation_(activation) {
  for (size_t i = 0; i + 1 < blocks.size(); i += 2) {
    layers_.push_back({.inputs = blocks[i].fan_in(),
                       .outputs = blocks[i].shape[0],
                       .weight_offset = blocks[i].offset,
                       .bias_offset = blocks[i + 1].offset});
  }
}

absl::Status Mlp::Forward(std::span<const float> parameters, std::span<const float> inputs,
                          Activations& activations) const {
  return Catching("LibTorch", [&] {
    ComputeOnThisThreadOnly();
    const c10::InferenceMode no_autograd;
    const int64_t rows = std::ssize(inputs) / layers_[0].inputs;
    activations.resize(layers_.size() + 1);
    activations[0].assign(inputs.begin(), inputs.end());
    for (size_t i = 0; i < layers_.size(); ++i) {
      const Layer& layer = layers_[i];
      Floats& outputs = activations[i + 1];
      outputs.resize(rows * layer.outputs);
      at::Tensor result = Borrow(outputs.data(), {rows, layer.outputs});
      at::mm_out(result, Borrow(activations[i].data(), {rows, layer.inputs}),
                 Borrow(&parameters[layer.weight_offset], {layer.outputs, layer.inputs}).t());
      const bool hidden = i + 1 < layers_.size();
      AddBias(parameters.subspan(layer.bias_offset, layer.outputs),
              hidden && activation_ == Activation::kRelu, outputs);
      if (hidden && activation_ == Activation::kTanh) result.tanh_();
    }
    return absl::OkStatus();
  });
}

absl::Status Mlp::Backward(std::span<const float> parameters, const Activations& activations,
                           std::span<const float> by_result, std::span<float> gradient,
                           std::span<float> by_inputs) const {
  return Catching("LibTorch", [&] {
    ComputeOnThisThreadOnly();
    const c10::InferenceMode no_autograd;
    thread_local std::array<Floats, 2> scratch;
    const int64_t rows = std::ssize(by_result) / layers_.back().outputs;
    std::span<const float> by_outputs = by_result;
    for (size_t i = layers_.size(); i-- > 0;) {
      const Layer& layer = layers_[i];
      const at::Tensor upstream = Borrow(by_outputs.data(), {rows, layer.outputs});
      const at::Tensor inputs = Borrow(activations[i].data(), {rows, layer.inputs});
      const at::Tensor by_weight =
          Borrow(&gradient[layer.weight_offset], {layer.outputs, layer.inputs});
      if (layer.inputs < kThinLayer) {
        by_weight.add_(at::mm(inputs.t(), upstream).t());
      } else {
        by_weight.addmm_(upstream.t(), inputs);
      }
      AddColumnSums(by_outputs, gradient.subspan(layer.bias_offset, layer.outputs));
      if (i == 0 && by_inputs.empty()) break;

      const std::span<float> below =
          i == 0 ? by_inputs : AtLeast(scratch[i % 2], rows * layer.inputs);
      at::Tensor downstream = Borrow(below.data(), {rows, layer.inputs});
      at::mm_out(downstream, upstream,
                 Borrow(&parameters[layer.weight_offset], {layer.outputs, layer.inputs}));
      if (i > 0) ThroughActivation(activation_, activations[i], below);
      by_outputs = below;
    }
    return absl::OkStatus();
  });
}

absl::Status Mlp::Tangent(std::span<const float> parameters, const Activations& activations,
                          std::span<const float> direction, std::span<const float> of_inputs,
                          Floats& of_result) const {
  return Catching("LibTorch", [&] {
    ComputeOnThisThreadOnly();
    const c10::InferenceMode no_autograd;
    thread_local std::array<Floats, 2> scratch;
    const int64_t rows = std::ssize(activations[0]) / layers_[0].inputs;
    of_result.resize(rows * layers_.back().outputs);
    for (size_t i = 0; i < layers_.size(); ++i) {
      const Layer& layer = layers_[i];
      const bool hidden = i + 1 < layers_.size();
      const std::span<float> of_outputs =
          hidden ? AtLeast(scratch[i % 2], rows * layer.outputs) : of_result;
      const auto weight = [&](std::span<const float> flat) {
        return Borrow(&flat[layer.weight_offset], {layer.outputs, layer.inputs}).t();
      };
      at::Tensor result = Borrow(of_outputs.data(), {rows, layer.outputs});
      at::mm_out(result, Borrow(activations[i].data(), {rows, layer.inputs}), weight(direction));
      if (!of_inputs.empty())
        result.addmm_(Borrow(of_inputs.data(), {rows, layer.inputs}), weight(parameters));
      AddBias(direction.subspan(layer.bias_offset, layer.outputs), /*relu=*/false, of_outputs);
      if (hidden) ThroughActivation(activation_, activations[i + 1], of_outputs);
      of_inputs = of_outputs;
    }
    return absl::OkStatus();
  });
}

}  // namespace roam
