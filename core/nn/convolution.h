#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/base/policy/convolution_plan.h"
#include "core/nn/mlp.h"

namespace roam {

// Runs a ConvolutionPlan whose parameters lead a flat vector. Each stage lays the patches of its
// images out as rows, and sends them through one linear layer.
//
// Threads: immutable.
class Convolution {
 public:
  // For each stage, its patches and their outputs before the ReLU.
  using Activations = std::vector<Mlp::Activations>;

  explicit Convolution(const ConvolutionPlan& plan);

  // Writes `outputs`, a row per image.
  absl::Status Forward(std::span<const float> parameters, std::span<const float> images,
                       Activations& activations, Floats& outputs) const;

  // Adds to `gradient`, given the derivative by the outputs.
  absl::Status Backward(std::span<const float> parameters, const Activations& activations,
                        Floats by_outputs, std::span<float> gradient) const;

  // The outputs' derivative along `direction` in the parameters.
  absl::Status Tangent(std::span<const float> parameters, const Activations& activations,
                       std::span<const float> direction, Floats& of_outputs) const;

 private:
  struct Stage {
    Stage(const ConvolutionStage& stage, const ImageShape& input,
          std::span<const ParameterBlock> blocks);

    void Unfold(std::span<const float> images, Floats& patches) const;
    Floats Fold(std::span<const float> by_patches) const;
    void RectifyAndPool(std::span<const float> convolved, Floats& pooled) const;
    // Calls visit(pooled index, convolved index) for each value that the ReLU and the pool let
    // through.
    template <typename Visit>
    void ForWinners(std::span<const float> convolved, const Visit& visit) const;

    Mlp filters;
    int64_t input_size;
    int64_t convolved_size;
    int64_t pooled_size;
    int64_t channels;
    int64_t window_size;
    std::vector<int32_t>
        patch_sources;             // For each number of an image's patches, its place in the image.
    std::vector<int32_t> windows;  // For each pooled position, where its window's positions start.
  };

  std::vector<Stage> stages_;
};

}  // namespace roam
