#include "core/nn/gru.h"

#include <algorithm>
#include <cmath>

#include "core/base/status.h"
#include "core/base/vectorised.h"

namespace roam {
namespace {

// sums += vector x matrix.
ROAM_VECTORISED void AddProduct(std::span<const float> vector, const float* matrix,
                                std::span<float> sums) {
  float* __restrict total = sums.data();
  for (const float value : vector) {
    for (size_t i = 0; i < sums.size(); ++i) total[i] += value * matrix[i];
    matrix += sums.size();
  }
}

// The bound keeps exp() finite, and its result's products normal.
float Sigmoid(float x) { return 1 / (1 + std::exp(-std::clamp(x, -20.0F, 20.0F))); }

// One unit's part of a row of Activations::gates.
struct Gates {
  float reset;
  float update;
  float proposal;
  float of_state;

  static Gates At(std::span<const float> row, int64_t unit) {
    const size_t units = row.size() / 4;
    return {.reset = row[unit],
            .update = row[units + unit],
            .proposal = row[2 * units + unit],
            .of_state = row[3 * units + unit]};
  }

  // The derivatives of the new state by the sums that enter each gate.
  float ByNew() const { return (1 - update) * (1 - proposal * proposal); }
  float ByReset() const { return ByNew() * of_state * reset * (1 - reset); }
  float ByUpdate(float previous) const { return (previous - proposal) * update * (1 - update); }
};

}  // namespace

Gru::Gru(std::span<const ParameterBlock> blocks)
    : input_layer_(blocks.first(2), Activation::kTanh),
      state_layer_(blocks.subspan(2, 2), Activation::kTanh),
      state_weight_(blocks[2]),
      units_(state_weight_.fan_in()) {}

Floats Gru::TransposedStateWeight(std::span<const float> parameters) const {
  Floats transposed(state_weight_.size);
  const float* next = &parameters[state_weight_.offset];
  for (int64_t gate = 0; gate < 3 * units_; ++gate) {
    for (int64_t unit = 0; unit < units_; ++unit) transposed[unit * 3 * units_ + gate] = *next++;
  }
  return transposed;
}

absl::Status Gru::Forward(std::span<const float> parameters, StepInputs inputs,
                          Activations& activations, std::span<float> carried) const {
  ROAM_RETURN_IF_ERROR(input_layer_.Forward(parameters, inputs.rows, activations.input));
  const int64_t n = units_;
  const int64_t rows = std::ssize(inputs.fresh);
  const Floats weight = TransposedStateWeight(parameters);
  const std::span<const float> bias = parameters.subspan(state_weight_.end(), 3 * n);
  activations.previous.resize(1);
  activations.previous[0].assign(rows * n, 0);
  activations.gates.resize(rows * 4 * n);
  activations.states.resize(rows * n);
  Floats recurrent(3 * n);
  for (int64_t row = 0; row < rows; ++row) {
    const std::span<float> previous = Rows(activations.previous[0], n, row);
    if (inputs.fresh[row] == 0) {
      std::ranges::copy(
          carried.empty() ? Rows(activations.states, n, row - 1) : Rows(carried, n, row),
          previous.begin());
    }
    std::ranges::copy(bias, recurrent.begin());
    AddProduct(previous, weight.data(), recurrent);
    const std::span<const float> direct = Rows(activations.input[1], 3 * n, row);
    const std::span<float> gates = Rows(activations.gates, 4 * n, row);
    for (int64_t i = 0; i < 2 * n; ++i) gates[i] = Sigmoid(direct[i] + recurrent[i]);
    for (int64_t i = 0; i < n; ++i) {
      const float proposal =
          2 * Sigmoid(2 * (direct[2 * n + i] + gates[i] * recurrent[2 * n + i])) - 1;
      gates[2 * n + i] = proposal;
      gates[3 * n + i] = recurrent[2 * n + i];
      activations.states[row * n + i] = proposal + gates[n + i] * (previous[i] - proposal);
    }
  }
  if (!carried.empty()) std::ranges::copy(activations.states, carried.begin());
  return absl::OkStatus();
}

absl::Status Gru::Backward(std::span<const float> parameters, std::span<const uint8_t> fresh,
                           const Activations& activations, std::span<const float> by_states,
                           std::span<float> gradient, std::span<float> by_inputs) const {
  const int64_t n = units_;
  Floats by_direct(fresh.size() * 3 * n);
  Floats by_recurrent(by_direct.size());
  Floats from_later(n);
  for (int64_t row = std::ssize(fresh) - 1; row >= 0; --row) {
    const std::span<float> direct = Rows(by_direct, 3 * n, row);
    const std::span<float> recurrent = Rows(by_recurrent, 3 * n, row);
    for (int64_t i = 0; i < n; ++i) {
      const Gates gates = Gates::At(Rows(activations.gates, 4 * n, row), i);
      const float by_state = by_states[row * n + i] + from_later[i];
      direct[i] = recurrent[i] = by_state * gates.ByReset();
      direct[n + i] = recurrent[n + i] =
          by_state * gates.ByUpdate(activations.previous[0][row * n + i]);
      direct[2 * n + i] = by_state * gates.ByNew();
      recurrent[2 * n + i] = direct[2 * n + i] * gates.reset;
      from_later[i] = by_state * gates.update;
    }
    AddProduct(recurrent, &parameters[state_weight_.offset], from_later);
    if (fresh[row] != 0) std::ranges::fill(from_later, 0.0F);
  }
  ROAM_RETURN_IF_ERROR(
      state_layer_.Backward(parameters, activations.previous, by_recurrent, gradient));
  return input_layer_.Backward(parameters, activations.input, by_direct, gradient, by_inputs);
}

absl::Status Gru::Tangent(std::span<const float> parameters, std::span<const uint8_t> fresh,
                          const Activations& activations, std::span<const float> direction,
                          std::span<const float> of_inputs, Floats& of_states) const {
  const int64_t n = units_;
  Floats of_direct;
  Floats of_recurrent;
  ROAM_RETURN_IF_ERROR(
      input_layer_.Tangent(parameters, activations.input, direction, of_inputs, of_direct));
  ROAM_RETURN_IF_ERROR(
      state_layer_.Tangent(parameters, activations.previous, direction, {}, of_recurrent));
  const Floats weight = TransposedStateWeight(parameters);
  of_states.resize(fresh.size() * n);
  Floats state(n);
  for (int64_t row = 0; row < std::ssize(fresh); ++row) {
    if (fresh[row] != 0) std::ranges::fill(state, 0.0F);
    const std::span<const float> direct = Rows(of_direct, 3 * n, row);
    const std::span<float> recurrent = Rows(of_recurrent, 3 * n, row);
    AddProduct(state, weight.data(), recurrent);
    for (int64_t i = 0; i < n; ++i) {
      const Gates gates = Gates::At(Rows(activations.gates, 4 * n, row), i);
      of_states[row * n + i] = state[i] =
          gates.update * state[i] + gates.ByReset() * (direct[i] + recurrent[i]) +
          gates.ByUpdate(activations.previous[0][row * n + i]) *
              (direct[n + i] + recurrent[n + i]) +
          gates.ByNew() * (direct[2 * n + i] + gates.reset * recurrent[2 * n + i]);
    }
  }
  return absl::OkStatus();
}

}  // namespace roam
