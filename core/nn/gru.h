#pragma once

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "core/nn/inputs.h"
#include "core/nn/mlp.h"

namespace roam {

// A gated recurrent unit (Cho et al., 2014) as PyTorch lays it out: reset, update and new gates.
//
// Whatever does not depend on the state is one product over all rows. The rest is a plain loop,
// since a library call a step would cost more than its arithmetic.
//
// Threads: immutable.
class Gru {
 public:
  struct Activations {
    Mlp::Activations input;     // The inputs and their product.
    Mlp::Activations previous;  // Only the states that the rows started from.
    Floats gates;   // [rows, 4 * units]: the three gates, and the state's term in the last.
    Floats states;  // The result.
  };

  // `blocks` holds the input's weight and bias, then the state's.
  explicit Gru(std::span<const ParameterBlock> blocks);

  // Rows are consecutive steps or, with `carried`, one step of as many slots, whose states it holds
  // and receives.
  absl::Status Forward(std::span<const float> parameters, StepInputs inputs,
                       Activations& activations, std::span<float> carried = {}) const;

  // As Mlp's, for consecutive steps.
  absl::Status Backward(std::span<const float> parameters, std::span<const uint8_t> fresh,
                        const Activations& activations, std::span<const float> by_states,
                        std::span<float> gradient, std::span<float> by_inputs) const;
  absl::Status Tangent(std::span<const float> parameters, std::span<const uint8_t> fresh,
                       const Activations& activations, std::span<const float> direction,
                       std::span<const float> of_inputs, Floats& of_states) const;

 private:
  Floats TransposedStateWeight(std::span<const float> parameters) const;

  Mlp input_layer_;
  Mlp state_layer_;
  ParameterBlock state_weight_;
  int64_t units_;
};

}  // namespace roam
