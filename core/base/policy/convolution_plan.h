#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "core/base/env/image_shape.h"
#include "core/base/policy/parameter_block.h"

namespace roam {

// An unpadded convolution, a ReLU, and a max-pool whose windows do not overlap. All are square.
struct ConvolutionStage {
  int filters = 0;
  int kernel = 0;
  int stride = 1;
  int pool = 1;

  // A side is 0 if the input is too small.
  ImageShape Convolved(const ImageShape& input) const;
  ImageShape Pooled(const ImageShape& convolved) const;
  bool operator==(const ConvolutionStage&) const = default;
};

struct ConvolutionPlan {
  ImageShape image;
  std::vector<ConvolutionStage> stages;

  // InvalidArgument if some stage leaves nothing of the image, or too much.
  absl::Status Validate() const;

  ImageShape Output() const;
  // Each stage's weight [out, in, kernel, kernel] and bias.
  std::vector<ParameterBlock> Layout() const;
  // Floats that a backward pass needs of each image.
  int64_t Activations() const;

  bool operator==(const ConvolutionPlan&) const = default;
};

}  // namespace roam
