#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/base/rollout/plan.h"
#include "core/base/rollout/trajectories.h"
#include "core/base/system/thread_pool.h"
#include "core/nn/convolution.h"
#include "learner/entropy/particles.h"

namespace roam {

// Maps images to 64 numbers among which distances mean something, by a random convolutional network
// that is never trained (thesis B.2.2). Its weights follow from `run_seed` alone, so a resumed
// run meets the same encoder.
class RandomEncoder {
 public:
  static constexpr int kOutputs = 64;

  // `image` picks the features that form an image of the observation's shape, as
  // EnvSpec::CheckEncodable() demands.
  RandomEncoder(const Space& observation, ParticleSpace image, uint64_t run_seed);

  static ConvolutionPlan PlanFor(const ImageShape& image);

  // Where the outputs stand among the features after Encode().
  static ParticleSpace OutputSpace();

  // Replaces the features of `batch`, which `plan` gave, with the outputs. Each gets a little
  // jitter, so that equal images are not at distance 0.
  absl::Status Encode(const RolloutPlan& plan, Trajectories& batch, ThreadPool& pool) const;

 private:
  absl::Status EncodeRows(std::span<const float> features, int width, Rng& jitter,
                          std::span<float> codes) const;

  ParticleSpace image_;
  ConvolutionPlan plan_;
  Convolution network_;
  Floats parameters_;
};

}  // namespace roam
