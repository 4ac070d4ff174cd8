#include "core/nn/tensor_policy.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include <ATen/ops/cat.h>
#include <ATen/ops/linear.h>

#include "core/nn/torch_interop.h"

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

// Steps all episodes side by side. One that is over repeats its last row, to no effect.
at::Tensor Recur(std::span<const at::Tensor> blocks, const at::Tensor& inputs,
                 std::span<const uint8_t> fresh) {
  std::vector<int64_t> bounds;
  for (int64_t row = 0; row < std::ssize(fresh); ++row) {
    if (fresh[row] != 0) bounds.push_back(row);
  }
  const int64_t episodes = std::ssize(bounds);
  bounds.push_back(std::ssize(fresh));
  int64_t longest = 0;
  for (int64_t i = 0; i < episodes; ++i) longest = std::max(longest, bounds[i + 1] - bounds[i]);
  std::vector<int64_t> row_at(longest * episodes);
  std::vector<int64_t> place_of(fresh.size());
  for (int64_t place = std::ssize(row_at) - 1; place >= 0; --place) {
    const int64_t episode = place % episodes;
    row_at[place] = std::min(bounds[episode] + place / episodes, bounds[episode + 1] - 1);
    place_of[row_at[place]] = place;
  }
  const auto take = [](const at::Tensor& rows, const std::vector<int64_t>& indices) {
    return rows.index_select(
        0, Borrow(indices.data(), {std::ssize(indices)})
               .to(rows.device(), at::kLong, /*non_blocking=*/false, /*copy=*/true));
  };

  std::vector<at::Tensor> states;
  at::Tensor state = inputs.new_zeros({episodes, blocks[2].size(1)});
  for (const at::Tensor& step :
       take(at::linear(inputs, blocks[0], blocks[1]), row_at).split(episodes)) {
    const std::vector<at::Tensor> direct = step.chunk(3, 1);
    const std::vector<at::Tensor> recurrent = at::linear(state, blocks[2], blocks[3]).chunk(3, 1);
    const at::Tensor reset = direct[0].add(recurrent[0]).sigmoid();
    const at::Tensor proposal = direct[2].addcmul(reset, recurrent[2]).tanh();
    state = proposal.addcmul(direct[1].add(recurrent[1]).sigmoid(), state.sub(proposal));
    states.push_back(state);
  }
  return take(at::cat(states), place_of);
}

}  // namespace

at::Tensor TensorOutputs(const PolicyArchitecture& architecture, const at::Tensor& parameters,
                         const at::Tensor& inputs, std::span<const uint8_t> fresh) {
  const std::vector<ParameterBlock> layout = architecture.Layout();
  std::vector<int64_t> sizes(layout.size());
  std::ranges::transform(layout, sizes.begin(), &ParameterBlock::size);
  std::vector<at::Tensor> blocks = parameters.split_with_sizes(sizes);
  for (size_t i = 0; i < blocks.size(); ++i) blocks[i] = blocks[i].view(layout[i].shape);

  at::Tensor outputs = inputs;
  size_t next = 2 * architecture.convolution.stages.size();
  if (architecture.convolutional()) {
    const int image = architecture.observation_width;
    outputs = at::cat({Convolve(architecture.convolution, blocks, inputs.slice(1, 0, image)),
                       inputs.slice(1, image)},
                      1);
  }
  if (architecture.recurrent()) {
    outputs = at::cat({outputs, Recur(std::span(blocks).subspan(next, 4), outputs, fresh)}, 1);
    next += 4;
  }
  for (size_t layer = 0; layer <= architecture.hidden.size(); ++layer, next += 2) {
    if (layer > 0)
      outputs = architecture.activation == Activation::kRelu ? outputs.relu_() : outputs.tanh_();
    outputs = at::linear(outputs, blocks[next], blocks[next + 1]);
  }
  return outputs;
}

at::Tensor TensorLogProbs(const PolicyArchitecture& architecture, const at::Tensor& parameters,
                          const at::Tensor& inputs, std::span<const uint8_t> fresh,
                          const at::Tensor& actions) {
  const at::Tensor outputs = TensorOutputs(architecture, parameters, inputs.flatten(0, 1), fresh)
                                 .to(at::kDouble)
                                 .view({inputs.size(0), inputs.size(1), -1});
  if (!architecture.gaussian()) {
    return outputs.log_softmax(-1).gather(-1, actions.to(at::kLong)).squeeze(-1);
  }
  const at::Tensor log_std = parameters.slice(0, -architecture.outputs).to(at::kDouble);
  const at::Tensor squares = actions.sub(outputs).div(log_std.exp()).square().sum(-1);
  return squares.mul(-0.5).sub(log_std.add(0.5 * std::log(2 * std::numbers::pi)).sum());
}

}  // namespace roam
