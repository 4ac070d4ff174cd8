#include "learner/entropy/encoder.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/status.h"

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
      network_(plan_),
      parameters_(plan_.Layout().back().end()) {
  Rng rng(StreamSeed(run_seed, Purpose::kEncoder));
  for (const ParameterBlock& block : plan_.Layout()) {
    const bool weight = block.shape.size() > 1;
    if (weight) DrawUniform(block, XavierBound(block), rng, parameters_);
  }
}

ParticleSpace RandomEncoder::OutputSpace() {
  ParticleSpace space{.features = std::vector<int>(kOutputs)};
  std::iota(space.features.begin(), space.features.end(), 0);
  return space;
}

absl::Status RandomEncoder::Encode(const RolloutPlan& plan, Trajectories& batch,
                                   ThreadPool& pool) const {
  const int64_t rows_per_pass = std::max<int64_t>(1, kActivationsPerPass / plan_.Activations());
  Floats codes(batch.steps() * kOutputs);
  ROAM_RETURN_IF_ERROR(pool.ForEach(batch.count, [&](int64_t trajectory) {
    Rng jitter(plan.Seed(Purpose::kJitter, static_cast<int>(trajectory)));
    const int64_t end = (trajectory + 1) * batch.horizon;
    for (int64_t row = end - batch.horizon; row < end; row += rows_per_pass) {
      const int64_t rows = std::min(rows_per_pass, end - row);
      ROAM_RETURN_IF_ERROR(EncodeRows(Rows(batch.features, batch.feature_width, row, rows),
                                      batch.feature_width, jitter,
                                      Rows(codes, kOutputs, row, rows)));
    }
    return absl::OkStatus();
  }));
  batch.features = std::move(codes);
  batch.feature_width = kOutputs;
  batch.start_features.clear();
  return absl::OkStatus();
}

// An image beyond 8 by 8 leaves several positions, which are averaged.
absl::Status RandomEncoder::EncodeRows(std::span<const float> features, int width, Rng& jitter,
                                       std::span<float> codes) const {
  std::vector<float> images;
  image_.Append(features, width, images);
  Convolution::Activations activations;
  Floats outputs;
  ROAM_RETURN_IF_ERROR(network_.Forward(parameters_, images, activations, outputs));
  const int64_t positions = plan_.Output().positions();
  for (int64_t i = 0; i < std::ssize(codes); ++i) {
    const std::span<const float> image = Rows(outputs, positions * kOutputs, i / kOutputs);
    double sum = 0;
    for (int64_t position = 0; position < positions; ++position)
      sum += image[position * kOutputs + i % kOutputs];
    codes[i] = static_cast<float>(sum / static_cast<double>(positions) +
                                  jitter.TruncatedNormal(kJitter, kJitter, 0, kJitter));
  }
  return absl::OkStatus();
}

}  // namespace roam
