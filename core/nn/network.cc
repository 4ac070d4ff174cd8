#include "core/nn/network.h"

#include <utility>

#include <ATen/ops/cat.h>

namespace roam {

Network::Network(PolicyArchitecture architecture, bool kernels)
    : architecture_(std::move(architecture)), layout_(architecture_.Layout()), kernels_(kernels) {}

Tensor Network::Forward(const Tensor& parameters, const Tensor& inputs,
                        Recurrence recurrence) const {
  size_t used = 0;
  const auto next_blocks = [&](size_t count) {
    const auto blocks = std::span(layout_).subspan(std::exchange(used, used + count), count);
    return LayerWeights{.parameters = parameters, .blocks = blocks, .use_kernel = kernels_};
  };
  Tensor x = inputs;
  if (architecture_.convolutional()) {
    // Any memory and context follow the image, and pass the convolution by.
    const ConvolutionPlan& plan = architecture_.convolution;
    const Tensor images = x.slice(1, 0, plan.image.size());
    x = at::cat({Convolve(next_blocks(2 * plan.stages.size()), plan, images),
                 x.slice(1, plan.image.size())},
                1);
  }
  if (architecture_.recurrent()) x = at::cat({x, Gru(next_blocks(4), recurrence, x)}, 1);
  return Mlp(next_blocks(2 * (architecture_.hidden.size() + 1)), architecture_.activation, x,
             architecture_.layer_norm);
}

}  // namespace roam
