#include <algorithm>

#include "core/nn/kernels/dense.h"

namespace roam {
namespace {

// Calls `visit` with the index of the first channel at each position of a square.
template <typename Visit>
void ForSquare(const ImageShape& image, int top, int left, int side, const Visit& visit) {
  for (int y = top; y < top + side; ++y) {
    for (int x = left; x < left + side; ++x) visit((y * image.width + x) * image.channels);
  }
}

// Lays the patches of its images out as rows, for one linear layer, and pools that layer's outputs.
class PatchLayout {
 public:
  PatchLayout(const ConvolutionStage& stage, const ImageShape& input)
      : input_size_(input.size()),
        patch_size_(int64_t{stage.kernel} * stage.kernel * input.channels),
        window_size_(int64_t{stage.pool} * stage.pool),
        convolved_(stage.Convolved(input)),
        pooled_(stage.Pooled(convolved_)) {
    for (int y = 0; y < convolved_.height; ++y) {
      for (int x = 0; x < convolved_.width; ++x) {
        for (int channel = 0; channel < input.channels; ++channel) {
          ForSquare(input, y * stage.stride, x * stage.stride, stage.kernel,
                    [&](int place) { sources_.push_back(place + channel); });
        }
      }
    }
    for (int y = 0; y < pooled_.height; ++y) {
      for (int x = 0; x < pooled_.width; ++x) {
        ForSquare(convolved_, y * stage.pool, x * stage.pool, stage.pool,
                  [&](int place) { windows_.push_back(place); });
      }
    }
  }

  const ImageShape& pooled() const { return pooled_; }

  Tensor Unfold(const Tensor& images) const {
    Tensor patches = images.new_empty({images.size(0) * convolved_.positions(), patch_size_});
    const Kernel::Values pixels = Elements(images);
    float* next = Elements(patches).data();
    for (size_t image = 0; image < pixels.size(); image += input_size_) {
      for (const int32_t source : sources_) *next++ = pixels[image + source];
    }
    return patches;
  }

  Tensor Fold(const Tensor& grad_patches) const {
    Tensor grad_images = grad_patches.new_zeros({Images(grad_patches), input_size_});
    const std::span<float> pixels = Elements(grad_images);
    const float* next = Elements(grad_patches).data();
    for (size_t image = 0; image < pixels.size(); image += input_size_) {
      for (const int32_t source : sources_) pixels[image + source] += *next++;
    }
    return grad_images;
  }

  // Starting every maximum at 0 is the ReLU.
  Tensor RectifyAndPool(const Tensor& convolved) const {
    Tensor pooled = convolved.new_zeros({Images(convolved), pooled_.size()});
    const Kernel::Values all = Elements(convolved);
    const int channels = pooled_.channels;
    float* __restrict largest = Elements(pooled).data();
    for (size_t image = 0; image < all.size(); image += convolved_.size()) {
      for (int64_t window = 0; window < pooled_.positions(); ++window, largest += channels) {
        for (const int32_t place : Rows(windows_, window_size_, window)) {
          const float* values = &all[image + place];
          for (int c = 0; c < channels; ++c)
            largest[c] = values[c] > largest[c] ? values[c] : largest[c];
        }
      }
    }
    return pooled;
  }

  // Calls visit(pooled index, convolved index) for each value that the ReLU and the pool let
  // through.
  template <typename Visit>
  void ForWinners(const Tensor& convolved, const Visit& visit) const {
    const Kernel::Values all = Elements(convolved);
    size_t pooled = 0;
    for (size_t image = 0; image < all.size(); image += convolved_.size()) {
      for (int64_t window = 0; window < pooled_.positions(); ++window) {
        for (int c = 0; c < pooled_.channels; ++c, ++pooled) {
          const auto value = [&](int32_t place) { return all[image + place + c]; };
          const int32_t winner = std::ranges::max(Rows(windows_, window_size_, window), {}, value);
          if (value(winner) > 0) visit(pooled, image + winner + c);
        }
      }
    }
  }

  int64_t Images(const Tensor& per_patch) const {
    return per_patch.size(0) / convolved_.positions();
  }

 private:
  int64_t input_size_;
  int64_t patch_size_;
  int64_t window_size_;
  ImageShape convolved_;
  ImageShape pooled_;
  std::vector<int32_t> sources_;  // For each number of an image's patches, its place in the image.
  std::vector<int32_t> windows_;  // For each pooled position, where its window's positions start.
};

class ConvolutionKernel final : public Kernel {
 public:
  ConvolutionKernel(const std::vector<Dense>& filters, const ConvolutionPlan& plan) {
    for (size_t i = 0; i < filters.size(); ++i) {
      const PatchLayout layout(plan.stages[i],
                               i == 0 ? plan.image : stages_.back().layout.pooled());
      stages_.push_back({.layout = layout, .filters = filters[i]});
    }
  }

  Tensor Forward(Values parameters, const Tensor& inputs) override {
    Tensor images = inputs;
    for (Stage& stage : stages_) {
      stage.patches = stage.layout.Unfold(images);
      stage.convolved = stage.filters.Forward(parameters, stage.patches);
      images = stage.layout.RectifyAndPool(stage.convolved);
    }
    return images;
  }

  Tensor Backward(Values parameters, const Tensor& grad_outputs, std::span<float> grad_parameters,
                  bool to_inputs) const override {
    Tensor grad = grad_outputs;
    for (size_t i = stages_.size(); i-- > 0;) {
      const auto& [layout, filters, patches, convolved] = stages_[i];
      const Tensor grad_convolved = convolved.new_zeros(convolved.sizes());
      layout.ForWinners(convolved, [from = Elements(grad), to = Elements(grad_convolved)](
                                       size_t pooled, size_t place) { to[place] = from[pooled]; });
      grad = filters.Backward(parameters, patches, grad_convolved, grad_parameters,
                              i > 0 || to_inputs);
      if (grad.defined()) grad = layout.Fold(grad);
    }
    return grad;
  }

  Tensor Tangent(Values parameters, Values d_parameters, const Tensor& d_inputs) const override {
    Tensor change = d_inputs;
    for (const auto& [layout, filters, patches, convolved] : stages_) {
      const Tensor d_convolved = filters.Tangent(parameters, patches, d_parameters,
                                                 change.defined() ? layout.Unfold(change) : change);
      change = convolved.new_zeros({layout.Images(convolved), layout.pooled().size()});
      layout.ForWinners(convolved, [from = Elements(d_convolved), to = Elements(change)](
                                       size_t pooled, size_t place) { to[pooled] = from[place]; });
    }
    return change;
  }

 private:
  struct Stage {
    PatchLayout layout;
    Dense filters;
    Tensor patches = {};
    Tensor convolved = {};  // Before the ReLU.
  };

  std::vector<Stage> stages_;
};

}  // namespace

std::unique_ptr<Kernel> MakeConvolutionKernel(std::span<const ParameterBlock> blocks,
                                              const ConvolutionPlan& plan) {
  return std::make_unique<ConvolutionKernel>(Dense::Of(blocks), plan);
}

}  // namespace roam
