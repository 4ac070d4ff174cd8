#include "core/nn/tensor_policy.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include <ATen/ops/linear.h>

namespace roam {

at::Tensor TensorLogProbs(const PolicyArchitecture& architecture, const at::Tensor& parameters,
                          const at::Tensor& observations, const at::Tensor& actions) {
  const std::vector<ParameterBlock> layout = architecture.Layout();
  std::vector<int64_t> sizes(layout.size());
  std::ranges::transform(layout, sizes.begin(), &ParameterBlock::size);
  std::vector<at::Tensor> blocks = parameters.split_with_sizes(sizes);
  for (size_t i = 0; i < blocks.size(); ++i) blocks[i] = blocks[i].view(layout[i].shape);

  at::Tensor outputs = observations.flatten(0, 1);
  for (size_t layer = 0; layer <= architecture.hidden.size(); ++layer) {
    if (layer > 0)
      outputs = architecture.activation == Activation::kRelu ? outputs.relu_() : outputs.tanh_();
    outputs = at::linear(outputs, blocks[2 * layer], blocks[2 * layer + 1]);
  }
  outputs = outputs.to(at::kDouble).view({observations.size(0), observations.size(1), -1});

  if (!architecture.gaussian()) {
    return outputs.log_softmax(-1).gather(-1, actions.to(at::kLong)).squeeze(-1);
  }
  const at::Tensor log_std = blocks.back().to(at::kDouble);
  const at::Tensor squares = actions.sub(outputs).div(log_std.exp()).square().sum(-1);
  return squares.mul(-0.5).sub(log_std.add(0.5 * std::log(2 * std::numbers::pi)).sum());
}

}  // namespace roam
