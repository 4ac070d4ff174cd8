#include "learner/entropy/encoder.h"

#include <algorithm>
#include <utility>

#include "core/nn/compute/compute.h"
#include "core/nn/layers.h"

namespace roam {
namespace {

constexpr double kJitter = 0.001;
constexpr int64_t kActivationsPerPass = 1 << 20;

}  // namespace

ConvolutionPlan RandomEncoder::PlanFor(const ImageShape& image) {
  return {.image = image,
          .stages = {{.filters = 16, .kernel = 2, .pool = 2},
                     {.filters = 32, .kernel = 2},
                     {.filters = kOutputs, .kernel = 2}}};
}

RandomEncoder::RandomEncoder(const Space& observation, ParticleSpace image, uint64_t run_seed)
    : image_(std::move(image)),
      plan_(PlanFor(ImageShape::From(observation.shape))),
      parameters_(plan_.Layout().back().end()) {
  Rng rng(StreamSeed(run_seed, Purpose::kEncoder));
  for (const ParameterBlock& block : plan_.Layout()) {
    const bool weight = block.shape.size() > 1;
    if (weight) DrawUniform(block, XavierBound(block), rng, parameters_);
  }
}

absl::StatusOr<std::vector<float>> RandomEncoder::Encode(const RolloutPlan& plan,
                                                         const Trajectories& batch,
                                                         ThreadPool& pool) const {
  const int64_t rows_per_pass = std::max<int64_t>(1, kActivationsPerPass / plan_.Activations());
  const std::vector<ParameterBlock> layout = plan_.Layout();
  const Tensor parameters = Borrow(parameters_.data(), {std::ssize(parameters_)});
  std::vector<float> codes(batch.steps() * kOutputs);
  ROAM_RETURN_IF_ERROR(Compute{.pool = &pool}.ForEach(batch.count, [&](int64_t trajectory) {
    Rng jitter(plan.Seed(Purpose::kJitter, static_cast<int>(trajectory)));
    const int64_t end = (trajectory + 1) * batch.horizon;
    for (int64_t row = end - batch.horizon; row < end; row += rows_per_pass) {
      const int64_t rows = std::min(rows_per_pass, end - row);
      const std::vector<float> images =
          image_.Extract(Rows(batch.features, batch.feature_width, row, rows), batch.feature_width);
      const Tensor outputs =
          Convolve({.parameters = parameters, .blocks = layout, .use_kernel = true}, plan_,
                   Borrow(images.data(), {rows, image_.dim()}));
      // An image beyond 8 by 8 leaves several positions, which are averaged.
      const Tensor means = outputs.view({rows, -1, kOutputs}).mean(1, false, at::kDouble);
      float* code = &codes[row * kOutputs];
      for (const double mean : Elements<double>(means)) {
        *code++ = static_cast<float>(mean + jitter.TruncatedNormal(kJitter, kJitter, 0, kJitter));
      }
    }
    return absl::OkStatus();
  }));
  return codes;
}

}  // namespace roam
