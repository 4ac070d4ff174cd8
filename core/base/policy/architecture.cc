#include "core/base/policy/architecture.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/status.h"

namespace roam {

PolicyArchitecture PolicyArchitecture::For(const Space& observation, const Space& action,
                                           std::vector<int> hidden, Activation activation,
                                           std::vector<ConvolutionStage> stages) {
  PolicyArchitecture architecture{
      .observation_width = observation.width(),
      .observation_choices = observation.choices,
      .hidden = std::move(hidden),
      .activation = activation,
      .distribution = action.discrete() ? Distribution::kCategorical : Distribution::kGaussian,
      .outputs = action.discrete() ? action.choices : action.width()};
  if (observation.image() && !stages.empty()) {
    const std::vector<int>& sides = observation.shape;
    architecture.convolution = {
        .image = {.height = sides[0], .width = sides[1], .channels = sides[2]},
        .stages = std::move(stages)};
  }
  return architecture;
}

absl::Status PolicyArchitecture::CheckFit(const Space& observation, const Space& action) const {
  const PolicyArchitecture needed =
      For(observation, action, hidden, activation, convolution.stages);
  if (*this == needed) return absl::OkStatus();
  const auto describe = [](const PolicyArchitecture& policy) {
    const int states = policy.observation_choices;
    return absl::StrCat(states > 0 ? states : policy.observation_width,
                        states > 0 ? " states to " : " observations to ", policy.outputs,
                        policy.gaussian() ? " action axes" : " choices");
  };
  return BadInput("the policy maps ", describe(*this), ", but the environment needs ",
                  describe(needed));
}

int64_t PolicyArchitecture::LinearInputs() const {
  if (convolutional()) return convolution.Output().size();
  return observation_choices > 0 ? observation_choices : observation_width;
}

int64_t PolicyArchitecture::ActivationsPerStep() const {
  return std::accumulate(hidden.begin(), hidden.end(),
                         convolution.Activations() + LinearInputs() + outputs);
}

std::vector<ParameterBlock> PolicyArchitecture::Layout() const {
  std::vector<ParameterBlock> blocks = convolution.Layout();
  int64_t inputs = LinearInputs();
  for (size_t layer = 0; layer <= hidden.size(); ++layer) {
    const int units = layer < hidden.size() ? hidden[layer] : outputs;
    AppendBlock(absl::StrCat("layers.", layer, ".weight"), {units, inputs}, blocks);
    AppendBlock(absl::StrCat("layers.", layer, ".bias"), {units}, blocks);
    inputs = units;
  }
  if (gaussian()) AppendBlock("log_std", {outputs}, blocks);
  return blocks;
}

int64_t PolicyArchitecture::ParameterCount() const { return Layout().back().end(); }

PolicyWeights InitialWeights(const PolicyArchitecture& architecture, double log_std,
                             uint64_t seed) {
  PolicyWeights weights{
      .architecture = architecture,
      .parameters = Floats(architecture.ParameterCount(), static_cast<float>(log_std))};
  Rng rng(StreamSeed(seed, Purpose::kInitialWeights));
  const std::vector<ParameterBlock> layout = architecture.Layout();
  for (size_t i = 0; i + 1 < layout.size(); i += 2) {
    DrawUniform(layout[i], XavierBound(layout[i]), rng, weights.parameters);
    DrawUniform(layout[i + 1], 1 / std::sqrt(layout[i].fan_in()), rng, weights.parameters);
  }
  return weights;
}

}  // namespace roam
