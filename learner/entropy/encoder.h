#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/base/policy/convolution_plan.h"
#include "core/base/rollout/plan.h"
#include "core/base/rollout/trajectories.h"
#include "core/base/system/thread_pool.h"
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

  // The outputs for each step of `batch`, which `plan` gave. Each gets a little jitter, so that
  // equal images are not at distance 0.
  absl::StatusOr<std::vector<float>> Encode(const RolloutPlan& plan, const Trajectories& batch,
                                            ThreadPool& pool) const;

 private:
  ParticleSpace image_;
  ConvolutionPlan plan_;
  Floats parameters_;
};

}  // namespace roam
