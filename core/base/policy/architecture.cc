#include "core/base/policy/architecture.h"

#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/base/status.h"

namespace roam {

ActionScaling ActionScaling::For(const Space& action) {
  ActionScaling scaling;
  bool changes = false;
  for (int axis = 0; action.continuous() && axis < action.width(); ++axis) {
    const double low = action.low[axis];
    const double high = action.high[axis];
    const bool scaled = IsBounded(low, high) && low < high;
    scaling.centre.push_back(scaled ? (low + high) / 2
                                    : std::min(std::max(0.0, low + 1), high - 1));
    scaling.reach.push_back(scaled ? (high - low) / 2 : 1);
    changes = changes || scaling.centre.back() != 0 || scaling.reach.back() != 1;
  }
  return changes ? scaling : ActionScaling();
}

PolicyArchitecture PolicyArchitecture::For(const Space& observation, const Space& action,
                                           std::vector<int> hidden, Activation activation,
                                           std::vector<ConvolutionStage> stages,
                                           bool channels_first) {
  const std::vector<int> branches = action.Branches();
  PolicyArchitecture architecture{
      .observation_width = observation.width(),
      .observation_choices = observation.choices,
      .hidden = std::move(hidden),
      .activation = activation,
      .distribution = branches.empty() ? Distribution::kGaussian : Distribution::kCategorical,
      .outputs = branches.empty() ? action.width() : std::reduce(branches.begin(), branches.end()),
      .origin = observation.origin,
      .branches = action.indices ? branches : std::vector<int>()};
  if (observation.image() && !stages.empty()) {
    architecture.convolution = {.image = ImageShape::From(observation.shape, channels_first),
                                .stages = std::move(stages)};
  }
  return architecture;
}

PolicyArchitecture PolicyArchitecture::Head(std::vector<int> layers, int width) const {
  return {.observation_width = observation_width,
          .observation_choices = observation_choices,
          .convolution = convolution,
          .hidden = std::move(layers),
          .distribution = Distribution::kCategorical,  // Which has no parameters of its own.
          .outputs = width,
          .memory = memory,
          .layer_norm = true,
          .octaves = octaves};
}

PolicyWeights WithoutNoise(PolicyWeights policy) {
  const std::vector<ParameterBlock> layout = policy.architecture.Layout();
  const bool gaussian = policy.architecture.gaussian();
  // That is the log-std, or else the last layer.
  const int64_t first = layout[layout.size() - (gaussian ? 1 : 2)].offset;
  for (float& value : std::span(policy.parameters).subspan(first))
    value = gaussian ? -50 : value * 0x1p30F;
  return policy;
}

int UsualOctaves(const Space& observation) {
  constexpr int kWidestPlace = 4;
  if (observation.discrete() || observation.width() > kWidestPlace) return 0;
  return std::ranges::equal(observation.low, observation.high, IsBounded) ? 4 : 0;
}

absl::Status PolicyArchitecture::CheckFit(const Space& observation, const Space& action) const {
  const auto of_spaces = [](const PolicyArchitecture& policy) {
    return std::tie(policy.observation_width, policy.observation_choices, policy.convolution,
                    policy.distribution, policy.outputs, policy.branches);
  };
  PolicyArchitecture needed;
  for (const bool channels_first : {true, false}) {
    needed = For(observation, action, hidden, activation, convolution.stages, channels_first);
    if (of_spaces(*this) != of_spaces(needed)) continue;
    if (origin == needed.origin) return absl::OkStatus();
    return BadInput(
        "the policy and the environment measure observations from different origins; "
        "give env.origin as the policy's run has it");
  }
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
  return ObservedInputs() + memory.AddedInputs(ObservedInputs()) + WaveInputs() + context_width;
}

int64_t PolicyArchitecture::EncodedWidth() const {
  return InputWidth() + (convolutional() ? convolution.Output().size() - observation_width : 0);
}

int64_t PolicyArchitecture::ActivationsPerStep() const {
  const int64_t of_gru = recurrent() ? EncodedWidth() + int64_t{9} * memory.units : 0;
  return std::accumulate(hidden.begin(), hidden.end(),
                         convolution.Activations() + of_gru + LinearInputs() + outputs);
}

double PolicyArchitecture::MultiplyAdds() const {
  int64_t total = ParameterCount();
  ImageShape shape = convolution.image;
  for (const ConvolutionStage& stage : convolution.stages) {
    const ImageShape convolved = stage.Convolved(shape);
    total += int64_t{convolved.size()} * stage.kernel * stage.kernel * shape.channels;
    shape = stage.Pooled(convolved);
  }
  return static_cast<double>(total);
}

std::vector<int64_t> PolicyArchitecture::ChoiceSizes() const {
  if (branches.empty()) return {outputs};
  return {branches.begin(), branches.end()};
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
  if (architecture.clipped) {
    weights.seen.assign(architecture.observation_width, std::numeric_limits<float>::lowest());
    weights.seen.resize(2 * weights.seen.size(), std::numeric_limits<float>::max());
  }
  return weights;
}

}  // namespace roam
