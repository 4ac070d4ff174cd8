#include "core/nn/network.h"

#include <utility>

#include "core/base/env/spec.h"
#include "core/base/status.h"
#include "core/nn/folding.h"

namespace roam {
namespace {

FoldedMlp& ThreadsFoldedMlp() {
  thread_local FoldedMlp network;
  return network;
}

Mlp LinearLayers(const PolicyArchitecture& architecture) {
  const std::vector<ParameterBlock> layout = architecture.Layout();
  return {std::span(layout).subspan(2 * architecture.convolution.stages.size()),
          architecture.activation};
}

}  // namespace

Network::Network(const PolicyArchitecture& architecture)
    : architecture_(architecture),
      convolution_(architecture.convolution),
      linear_(LinearLayers(architecture)) {}

absl::Status Network::OneHot(std::span<const float> indices, Floats& rows) const {
  const int choices = architecture_.observation_choices;
  rows.assign(indices.size() * choices, 0);
  for (size_t row = 0; row < indices.size(); ++row) {
    const double index = indices[row];
    if (!Interval{.low = 0, .high = choices - 1.0}.Contains(index)) {
      return BadInput("the policy expected an observation from 0 to ", choices - 1, ", got ",
                      index);
    }
    rows[row * choices + static_cast<size_t>(index)] = 1;
  }
  return absl::OkStatus();
}

absl::Status Network::Forward(std::span<const float> parameters,
                              std::span<const float> observations, Activations& activations) const {
  thread_local Floats encoded;
  if (architecture_.convolutional()) {
    ROAM_RETURN_IF_ERROR(
        convolution_.Forward(parameters, observations, activations.convolution, encoded));
    return linear_.Forward(parameters, encoded, activations.linear);
  }
  if (architecture_.observation_choices > 0) {
    ROAM_RETURN_IF_ERROR(OneHot(observations, encoded));
    return linear_.Forward(parameters, encoded, activations.linear);
  }
  ROAM_ASSIGN_OR_RETURN(const bool folded,
                        ThreadsFoldedMlp().Fold(architecture_, parameters, observations));
  return folded ? ThreadsFoldedMlp().Forward(observations, activations.linear)
                : linear_.Forward(parameters, observations, activations.linear);
}

absl::Status Network::Backward(std::span<const float> parameters,
                               std::span<const float> observations, const Activations& activations,
                               std::span<const float> by_outputs, std::span<float> gradient) const {
  if (architecture_.convolutional()) {
    Floats by_encoded(activations.linear.front().size());
    ROAM_RETURN_IF_ERROR(
        linear_.Backward(parameters, activations.linear, by_outputs, gradient, by_encoded));
    return convolution_.Backward(parameters, activations.convolution, std::move(by_encoded),
                                 gradient);
  }
  if (architecture_.observation_choices == 0) {
    // Folding again is cheap, and keeps a tape down to its activations.
    ROAM_ASSIGN_OR_RETURN(const bool folded,
                          ThreadsFoldedMlp().Fold(architecture_, parameters, observations));
    if (folded) return ThreadsFoldedMlp().Backward(activations.linear, by_outputs, gradient);
  }
  return linear_.Backward(parameters, activations.linear, by_outputs, gradient);
}

}  // namespace roam
