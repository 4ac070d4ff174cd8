#include "core/nn/convolution.h"

#include <algorithm>

#include "core/base/status.h"

namespace roam {
namespace {

// Calls `visit` with the index of the first channel at each position of a square.
template <typename Visit>
void ForSquare(const ImageShape& image, int top, int left, int side, const Visit& visit) {
  for (int y = top; y < top + side; ++y) {
    for (int x = left; x < left + side; ++x) visit((y * image.width + x) * image.channels);
  }
}

}  // namespace

Convolution::Stage::Stage(const ConvolutionStage& stage, const ImageShape& input,
                          std::span<const ParameterBlock> blocks)
    : filters(blocks, Activation::kRelu),
      input_size(input.size()),
      convolved_size(stage.Convolved(input).size()),
      pooled_size(stage.Pooled(stage.Convolved(input)).size()),
      channels(stage.filters),
      window_size(int64_t{stage.pool} * stage.pool) {
  const ImageShape convolved = stage.Convolved(input);
  for (int y = 0; y < convolved.height; ++y) {
    for (int x = 0; x < convolved.width; ++x) {
      for (int channel = 0; channel < input.channels; ++channel) {
        ForSquare(input, y * stage.stride, x * stage.stride, stage.kernel,
                  [&](int place) { patch_sources.push_back(place + channel); });
      }
    }
  }
  const ImageShape pooled = stage.Pooled(convolved);
  for (int y = 0; y < pooled.height; ++y) {
    for (int x = 0; x < pooled.width; ++x) {
      ForSquare(convolved, y * stage.pool, x * stage.pool, stage.pool,
                [&](int place) { windows.push_back(place); });
    }
  }
}

void Convolution::Stage::Unfold(std::span<const float> images, Floats& patches) const {
  patches.resize(images.size() / input_size * patch_sources.size());
  float* next = patches.data();
  for (size_t image = 0; image < images.size(); image += input_size) {
    for (const int32_t source : patch_sources) *next++ = images[image + source];
  }
}

Floats Convolution::Stage::Fold(std::span<const float> by_patches) const {
  Floats by_images(by_patches.size() / patch_sources.size() * input_size);
  const float* next = by_patches.data();
  for (size_t image = 0; image < by_images.size(); image += input_size) {
    for (const int32_t source : patch_sources) by_images[image + source] += *next++;
  }
  return by_images;
}

// Starting every maximum at 0 is the ReLU.
void Convolution::Stage::RectifyAndPool(std::span<const float> convolved, Floats& pooled) const {
  pooled.assign(convolved.size() / convolved_size * pooled_size, 0);
  float* __restrict largest = pooled.data();
  for (size_t image = 0; image < convolved.size(); image += convolved_size) {
    for (int64_t window = 0; window * channels < pooled_size; ++window, largest += channels) {
      for (const int32_t place : Rows(windows, window_size, window)) {
        const float* values = &convolved[image + place];
        for (int64_t c = 0; c < channels; ++c)
          largest[c] = values[c] > largest[c] ? values[c] : largest[c];
      }
    }
  }
}

template <typename Visit>
void Convolution::Stage::ForWinners(std::span<const float> convolved, const Visit& visit) const {
  size_t pooled = 0;
  for (size_t image = 0; image < convolved.size(); image += convolved_size) {
    for (int64_t window = 0; window * channels < pooled_size; ++window) {
      for (int64_t c = 0; c < channels; ++c, ++pooled) {
        const auto value = [&](int32_t place) { return convolved[image + place + c]; };
        const int32_t winner = std::ranges::max(Rows(windows, window_size, window), {}, value);
        if (value(winner) > 0) visit(pooled, image + winner + c);
      }
    }
  }
}

Convolution::Convolution(const ConvolutionPlan& plan) {
  const std::vector<ParameterBlock> layout = plan.Layout();
  ImageShape shape = plan.image;
  for (const ConvolutionStage& stage : plan.stages) {
    stages_.emplace_back(stage, shape, Rows(layout, 2, std::ssize(stages_)));
    shape = stage.Pooled(stage.Convolved(shape));
  }
}

absl::Status Convolution::Forward(std::span<const float> parameters, std::span<const float> images,
                                  Activations& activations, Floats& outputs) const {
  thread_local Floats patches;
  activations.resize(stages_.size());
  for (size_t i = 0; i < stages_.size(); ++i) {
    stages_[i].Unfold(i == 0 ? images : outputs, patches);
    ROAM_RETURN_IF_ERROR(stages_[i].filters.Forward(parameters, patches, activations[i]));
    stages_[i].RectifyAndPool(activations[i].back(), outputs);
  }
  return absl::OkStatus();
}

absl::Status Convolution::Backward(std::span<const float> parameters,
                                   const Activations& activations, Floats by_outputs,
                                   std::span<float> gradient) const {
  for (size_t i = stages_.size(); i-- > 0;) {
    const Stage& stage = stages_[i];
    Floats by_patches(i == 0 ? 0 : activations[i].front().size());
    Floats by_convolved(activations[i].back().size());
    stage.ForWinners(activations[i].back(), [&](size_t pooled, size_t convolved) {
      by_convolved[convolved] = by_outputs[pooled];
    });
    ROAM_RETURN_IF_ERROR(
        stage.filters.Backward(parameters, activations[i], by_convolved, gradient, by_patches));
    by_outputs = stage.Fold(by_patches);
  }
  return absl::OkStatus();
}

absl::Status Convolution::Tangent(std::span<const float> parameters, const Activations& activations,
                                  std::span<const float> direction, Floats& of_outputs) const {
  Floats of_patches;
  Floats of_convolved;
  for (size_t i = 0; i < stages_.size(); ++i) {
    const Stage& stage = stages_[i];
    if (i > 0) stage.Unfold(of_outputs, of_patches);
    ROAM_RETURN_IF_ERROR(
        stage.filters.Tangent(parameters, activations[i], direction, of_patches, of_convolved));
    of_outputs.assign(of_convolved.size() / stage.convolved_size * stage.pooled_size, 0);
    stage.ForWinners(activations[i].back(), [&](size_t pooled, size_t convolved) {
      of_outputs[pooled] = of_convolved[convolved];
    });
  }
  return absl::OkStatus();
}

}  // namespace roam
