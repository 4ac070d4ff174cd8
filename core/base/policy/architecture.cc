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
    architecture.convolution = {.image = ImageShape::From(observation.shape),
                                .stages = std::move(stages)};
  }
  return architecture;
}

absl::Status PolicyArchitecture::CheckFit(const Space& observation, const Space& action) const {
  PolicyArchitecture needed = For(observation, action, hidden, activation, convolution.stages);
  needed.memory = memory;
  needed.normalised = normalised;
  needed.context_width = context_width;
  if (*this == needed) return absl::OkStatus();
  const auto describe = [](const PolicyArchitecture& policy) {
    const int states = policy.observation_choices;
    const ImageShape& image = policy.convolution.image;
    return absl::StrCat(policy.convolutional()
                            ? absl::StrCat("an image of ", image.height, "x", image.width, "x",
                                           image.channels, " = ")
                            : "",
                        policy.ObservedInputs(), states > 0 ? " states to " : " observations to ",
                        policy.outputs, policy.gaussian() ? " action axes" : " choices");
  };
  return BadInput("the policy maps ", describe(*this), ", but the environment needs ",
                  describe(needed));
}

int64_t PolicyArchitecture::InputWidth() const {
  return ObservedInputs() + memory.AddedInputs(ObservedInputs()) + context_width;
}

int64_t PolicyArchitecture::EncodedWidth() const {
  return InputWidth() + (convolutional() ? convolution.Output().size() - observation_width : 0);
}

int64_t PolicyArchitecture::ActivationsPerStep() const {
  const int64_t of_gru = recurrent() ? EncodedWidth() + int64_t{9} * memory.units : 0;
  return std::accumulate(hidden.begin(), hidden.end(),
                         convolution.Activations() + of_gru + LinearInputs() + outputs);
}

std::vector<ParameterBlock> PolicyArchitecture::Layout() const {
  std::vector<ParameterBlock> blocks = convolution.Layout();
  if (recurrent()) {
    const int64_t gates = int64_t{3} * memory.units;
    AppendBlock("gru.weight_ih", {gates, EncodedWidth()}, blocks);
    AppendBlock("gru.bias_ih", {gates}, blocks);
    AppendBlock("gru.weight_hh", {gates, memory.units}, blocks);
    AppendBlock("gru.bias_hh", {gates}, blocks);
  }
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

PolicyWeights InitialWeights(const PolicyArchitecture& architecture, double log_std, uint64_t seed,
                             double output_scale) {
  PolicyWeights weights{
      .architecture = architecture,
      .parameters = Floats(architecture.ParameterCount(), static_cast<float>(log_std))};
  Rng rng(StreamSeed(seed, Purpose::kInitialWeights));
  const std::vector<ParameterBlock> layout = architecture.Layout();
  for (size_t i = 0; i + 1 < layout.size(); i += 2) {
    const double scale = i + 3 >= layout.size() ? output_scale : 1;
    DrawUniform(layout[i], scale * XavierBound(layout[i]), rng, weights.parameters);
    DrawUniform(layout[i + 1], scale / std::sqrt(layout[i].fan_in()), rng, weights.parameters);
  }
  if (architecture.normalised) {
    weights.normaliser.assign(architecture.observation_width, 0);
    weights.normaliser.resize(2 * weights.normaliser.size(), 1);
  }
  return weights;
}

}  // namespace roam
