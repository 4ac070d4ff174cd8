#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/base/policy/convolution_plan.h"
#include "core/base/random.h"
#include "core/nn/inputs.h"
#include "learner/knn/search.h"

namespace roam {

// Shows states to an encoder, standardised by a sample of them: a vector axis by axis, and an image
// as a whole.
class StateViews {
 public:
  StateViews(Points sample, std::optional<ImageShape> image);

  InputTable Plain(Points states) const;

  // Two disturbed views of each of `pairs` random states, one after the other. An image is shifted
  // by up to a pixel and its intensity scaled, as in APT; a vector gets noise.
  InputTable DisturbedPairs(Points states, int64_t pairs, Rng& rng) const;

 private:
  void Standardise(std::span<const float> state, std::span<float> view) const;
  void Disturb(std::span<const float> plain, Rng& rng, std::span<float> view) const;

  std::optional<ImageShape> image_;
  std::vector<double> means_;  // One in all for an image.
  std::vector<double> scales_;
};

}  // namespace roam
