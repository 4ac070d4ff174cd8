#pragma once

#include <optional>
#include <utility>

#include "learner/entropy/encoder.h"
#include "learner/entropy/particles.h"

namespace roam {

// All that stands between a batch and its groups' entropies.
struct EntropyMeasure {
  // `given.space` picks among the environment's features.
  EntropyMeasure(Estimator estimator, EntropyOptions given, const Space& observation,
                 uint64_t run_seed)
      : options(std::move(given)) {
    options.counts = estimator == Estimator::kCounts;
    if (estimator != Estimator::kEncoder) return;
    encoder.emplace(observation, std::exchange(options.space, RandomEncoder::OutputSpace()),
                    run_seed);
  }

  // Makes the features of `batch`, which `plan` gave, those that `options` speak of.
  absl::Status Prepare(const RolloutPlan& plan, Trajectories& batch, ThreadPool& pool) const {
    return encoder ? encoder->Encode(plan, batch, pool) : absl::OkStatus();
  }

  EntropyOptions options;
  std::optional<RandomEncoder> encoder;
};

}  // namespace roam
