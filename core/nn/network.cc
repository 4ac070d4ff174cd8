#include "core/nn/network.h"

#include <algorithm>
#include <functional>

#include "core/base/status.h"
#include "core/nn/folding.h"

namespace roam {
namespace {

constexpr size_t kGruBlocks = 4;

FoldedMlp& ThreadsFoldedMlp() {
  thread_local FoldedMlp network;
  return network;
}

std::vector<ParameterBlock> BlocksAfterConvolution(const PolicyArchitecture& architecture,
                                                   size_t skipped) {
  std::vector<ParameterBlock> layout = architecture.Layout();
  const size_t first = 2 * architecture.convolution.stages.size() + skipped;
  layout.erase(layout.begin(), layout.begin() + static_cast<int64_t>(first));
  return layout;
}

// Columns `first` to `last` of a matrix of that many `rows`.
Floats Columns(std::span<const float> matrix, int64_t rows, int64_t first, int64_t last) {
  Floats part(rows * (last - first));
  const int64_t width = std::ssize(matrix) / rows;
  for (int64_t row = 0; row < rows; ++row) {
    std::copy_n(matrix.data() + row * width + first, last - first,
                part.data() + row * (last - first));
  }
  return part;
}

// Puts the columns of `right` after those of `left`.
void Widen(Floats& left, std::span<const float> right, int64_t rows) {
  if (right.empty()) return;
  Floats both(left.size() + right.size());
  auto next = both.begin();
  for (int64_t row = 0; row < rows; ++row) {
    next = std::ranges::copy(Rows(left, std::ssize(left) / rows, row), next).out;
    next = std::ranges::copy(Rows(right, std::ssize(right) / rows, row), next).out;
  }
  left = std::move(both);
}

}  // namespace

Network::Network(const PolicyArchitecture& architecture)
    : architecture_(architecture),
      convolution_(architecture.convolution),
      linear_(BlocksAfterConvolution(architecture, architecture.recurrent() ? kGruBlocks : 0),
              architecture.activation) {
  if (architecture.recurrent()) gru_.emplace(BlocksAfterConvolution(architecture, 0));
}

absl::Status Network::Forward(std::span<const float> parameters, StepInputs inputs,
                              Activations& activations, std::span<float> carried) const {
  if (plain()) {
    ROAM_ASSIGN_OR_RETURN(const bool folded,
                          ThreadsFoldedMlp().Fold(architecture_, parameters, inputs.rows));
    return folded ? ThreadsFoldedMlp().Forward(inputs.rows, activations.linear)
                  : linear_.Forward(parameters, inputs.rows, activations.linear);
  }
  const int64_t rows = std::ssize(inputs.fresh);
  const int64_t image = architecture_.observation_width;
  Floats encoded;
  if (architecture_.convolutional()) {
    ROAM_RETURN_IF_ERROR(convolution_.Forward(parameters, Columns(inputs.rows, rows, 0, image),
                                              activations.convolution, encoded));
    Widen(encoded, Columns(inputs.rows, rows, image, architecture_.InputWidth()), rows);
  } else {
    encoded.assign(inputs.rows.begin(), inputs.rows.end());
  }
  if (gru_) {
    ROAM_RETURN_IF_ERROR(gru_->Forward(parameters, {.rows = encoded, .fresh = inputs.fresh},
                                       activations.gru, carried));
    Widen(encoded, activations.gru.states, rows);
  }
  return linear_.Forward(parameters, encoded, activations.linear);
}

absl::Status Network::Backward(std::span<const float> parameters, StepInputs inputs,
                               const Activations& activations, std::span<const float> by_outputs,
                               std::span<float> gradient) const {
  if (plain()) {
    // Folding again is cheap, and keeps a tape down to its activations.
    ROAM_ASSIGN_OR_RETURN(const bool folded,
                          ThreadsFoldedMlp().Fold(architecture_, parameters, inputs.rows));
    return folded ? ThreadsFoldedMlp().Backward(activations.linear, by_outputs, gradient)
                  : linear_.Backward(parameters, activations.linear, by_outputs, gradient);
  }
  const int64_t rows = std::ssize(inputs.fresh);
  const int64_t width = architecture_.EncodedWidth();
  Floats by_linear(activations.linear.front().size());
  ROAM_RETURN_IF_ERROR(
      linear_.Backward(parameters, activations.linear, by_outputs, gradient, by_linear));
  Floats through_gru(gru_ && architecture_.convolutional() ? rows * width : 0);
  if (gru_) {
    ROAM_RETURN_IF_ERROR(gru_->Backward(
        parameters, inputs.fresh, activations.gru,
        Columns(by_linear, rows, width, architecture_.LinearInputs()), gradient, through_gru));
  }
  if (!architecture_.convolutional()) return absl::OkStatus();
  const int64_t convolved = architecture_.convolution.Output().size();
  Floats by_convolved = Columns(by_linear, rows, 0, convolved);
  if (gru_) {
    std::ranges::transform(by_convolved, Columns(through_gru, rows, 0, convolved),
                           by_convolved.begin(), std::plus());
  }
  return convolution_.Backward(parameters, activations.convolution, std::move(by_convolved),
                               gradient);
}

absl::Status Network::Tangent(std::span<const float> parameters, StepInputs inputs,
                              const Activations& activations, std::span<const float> direction,
                              Floats& of_outputs) const {
  if (plain()) {
    ROAM_ASSIGN_OR_RETURN(const bool folded,
                          ThreadsFoldedMlp().Fold(architecture_, parameters, inputs.rows));
    return folded ? ThreadsFoldedMlp().Tangent(activations.linear, direction, of_outputs)
                  : linear_.Tangent(parameters, activations.linear, direction, {}, of_outputs);
  }
  const int64_t rows = std::ssize(inputs.fresh);
  Floats of_encoded;
  ROAM_RETURN_IF_ERROR(
      convolution_.Tangent(parameters, activations.convolution, direction, of_encoded));
  Widen(of_encoded, Floats(rows * architecture_.EncodedWidth() - of_encoded.size()), rows);
  if (gru_) {
    Floats of_states;
    ROAM_RETURN_IF_ERROR(
        gru_->Tangent(parameters, inputs.fresh, activations.gru, direction, of_encoded, of_states));
    Widen(of_encoded, of_states, rows);
  }
  return linear_.Tangent(parameters, activations.linear, direction, of_encoded, of_outputs);
}

}  // namespace roam
