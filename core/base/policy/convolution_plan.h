#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "core/base/policy/parameter_block.h"

namespace roam {

// Images are row-major, with the channel last.
struct ImageShape {
  int height = 0;
  int width = 0;
  int channels = 0;

  static ImageShape From(const std::vector<int>& sides) {
    return {.height = sides[0], .width = sides[1], .channels = sides[2]};
  }

  int64_t positions() const { return int64_t{height} * width; }
  int64_t size() const { return positions() * channels; }
  bool operator==(const ImageShape&) const = default;
};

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
