#include "core/base/policy/architecture.h"

#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/random.h"

namespace roam {

PolicyArchitecture PolicyArchitecture::For(const Space& observation, const Space& action,
                                           std::vector<int> hidden, Activation activation) {
  return {.observation_width = observation.width(),
          .hidden = std::move(hidden),
          .activation = activation,
          .distribution = action.discrete() ? Distribution::kCategorical : Distribution::kGaussian,
          .outputs = action.discrete() ? action.choices : action.width()};
}

std::vector<ParameterBlock> PolicyArchitecture::Layout() const {
  std::vector<ParameterBlock> blocks;
  int64_t offset = 0;
  const auto add = [&](std::string name, std::vector<int64_t> shape) {
    const int64_t size = std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
    blocks.push_back(
        {.name = std::move(name), .shape = std::move(shape), .offset = offset, .size = size});
    offset += size;
  };
  int inputs = observation_width;
  for (size_t layer = 0; layer <= hidden.size(); ++layer) {
    const int units = layer < hidden.size() ? hidden[layer] : outputs;
    add(absl::StrCat("layers.", layer, ".weight"), {units, inputs});
    add(absl::StrCat("layers.", layer, ".bias"), {units});
    inputs = units;
  }
  if (gaussian()) add("log_std", {outputs});
  return blocks;
}

int64_t PolicyArchitecture::ParameterCount() const {
  const ParameterBlock last = Layout().back();
  return last.offset + last.size;
}

PolicyWeights InitialWeights(const PolicyArchitecture& architecture, double log_std,
                             uint64_t seed) {
  PolicyWeights weights{
      .architecture = architecture,
      .parameters = Floats(architecture.ParameterCount(), static_cast<float>(log_std))};
  Rng rng(StreamSeed(seed, Purpose::kInitialWeights));
  const auto fill = [&](const ParameterBlock& block, double bound) {
    for (float& value : std::span(weights.parameters).subspan(block.offset, block.size)) {
      value = static_cast<float>(rng.Uniform(-bound, bound));
    }
  };
  const std::vector<ParameterBlock> layout = architecture.Layout();
  for (size_t i = 0; i + 1 < layout.size(); i += 2) {
    const auto fan_out = static_cast<double>(layout[i].shape[0]);
    const auto fan_in = static_cast<double>(layout[i].shape[1]);
    fill(layout[i], std::sqrt(6 / (fan_in + fan_out)));
    fill(layout[i + 1], 1 / std::sqrt(fan_in));
  }
  return weights;
}

}  // namespace roam
