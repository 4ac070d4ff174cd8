#include "core/base/policy/parameter_block.h"

#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace roam {

void AppendBlock(std::string name, std::vector<int64_t> shape,
                 std::vector<ParameterBlock>& blocks) {
  const int64_t size = std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
  blocks.push_back({.name = std::move(name),
                    .shape = std::move(shape),
                    .offset = blocks.empty() ? 0 : blocks.back().end(),
                    .size = size});
}

std::vector<ParameterBlock> OneBlock(std::string name, std::vector<int64_t> shape) {
  std::vector<ParameterBlock> blocks;
  AppendBlock(std::move(name), std::move(shape), blocks);
  return blocks;
}

void DrawUniform(const ParameterBlock& block, double bound, Rng& rng, std::span<float> parameters) {
  for (float& value : parameters.subspan(block.offset, block.size)) {
    value = static_cast<float>(rng.Uniform(-bound, bound));
  }
}

double XavierBound(const ParameterBlock& weight) {
  const int64_t fan_out = weight.size / weight.shape[1];
  return std::sqrt(6 / static_cast<double>(weight.fan_in() + fan_out));
}

}  // namespace roam
