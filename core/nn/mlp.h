#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/base/floats.h"
#include "core/base/policy/architecture.h"

namespace roam {

// Linear layers with an activation between them, over a flat parameter vector.
//
// The products are LibTorch's, on the calling thread. The backward pass is written out rather than
// left to autograd, so that activations live in buffers that are reused from step to step.
class Mlp {
 public:
  // The input, then each layer's output: [rows, width] each.
  using Activations = std::vector<Floats>;

  // `blocks` holds each layer's weight and bias.
  Mlp(std::span<const ParameterBlock> blocks, Activation activation);

  // The result is activations.back().
  absl::Status Forward(std::span<const float> parameters, std::span<const float> inputs,
                       Activations& activations) const;

  // Adds to `gradient`, given the derivative by the result, and writes `by_inputs` unless it is
  // empty.
  absl::Status Backward(std::span<const float> parameters, const Activations& activations,
                        std::span<const float> by_result, std::span<float> gradient,
                        std::span<float> by_inputs = {}) const;

  // The result's derivative as the parameters move along `direction`, and the inputs along
  // `of_inputs` unless that is empty.
  absl::Status Tangent(std::span<const float> parameters, const Activations& activations,
                       std::span<const float> direction, std::span<const float> of_inputs,
                       Floats& of_result) const;

 private:
  struct Layer {
    int64_t inputs;
    int64_t outputs;
    int64_t weight_offset;
    int64_t bias_offset;
  };

  std::vector<Layer> layers_;
  Activation activation_;
};

}  // namespace roam
