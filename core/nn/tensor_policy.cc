#include "core/nn/tensor_policy.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include <ATen/ops/arange.h>
#include <ATen/ops/linear.h>

namespace roam {
namespace {

// [images, height, width, channels] to [images, rows, columns, channels, side, side].
at::Tensor Squares(const at::Tensor& images, int side, int stride) {
  return images.unfold(1, side, stride).unfold(2, side, stride);
}

// Plain products of patches, because cuDNN's convolutions need not repeat to the byte.
at::Tensor Convolve(const ConvolutionPlan& plan, const std::vector<at::Tensor>& blocks,
                    const at::Tensor& rows) {
  at::Tensor images = rows.reshape({-1, plan.image.height, plan.image.width, plan.image.channels});
  for (size_t i = 0; i < plan.stages.size(); ++i) {
    const ConvolutionStage& stage = plan.stages[i];
    images = at::linear(Squares(images, stage.kernel, stage.stride).flatten(3),
                        blocks[2 * i].flatten(1), blocks[2 * i + 1])
                 .relu();
    if (stage.pool > 1) images = Squares(images, stage.pool, stage.pool).amax({-2, -1});
  }
  return images.flatten(1);
}

}  // namespace

at::Tensor TensorLogProbs(const PolicyArchitecture& architecture, const at::Tensor& parameters,
                          const at::Tensor& observations, const at::Tensor& actions) {
  const std::vector<ParameterBlock> layout = architecture.Layout();
  std::vector<int64_t> sizes(layout.size());
  std::ranges::transform(layout, sizes.begin(), &ParameterBlock::size);
  std::vector<at::Tensor> blocks = parameters.split_with_sizes(sizes);
  for (size_t i = 0; i < blocks.size(); ++i) blocks[i] = blocks[i].view(layout[i].shape);

  at::Tensor outputs = observations.flatten(0, 1);
  if (architecture.convolutional()) {
    outputs = Convolve(architecture.convolution, blocks, outputs);
    blocks.erase(blocks.begin(), blocks.begin() + 2 * std::ssize(architecture.convolution.stages));
  } else if (architecture.observation_choices > 0) {
    outputs =
        outputs.eq(at::arange(architecture.observation_choices, outputs.options())).to(at::kFloat);
  }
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
