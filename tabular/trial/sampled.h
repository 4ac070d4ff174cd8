#pragma once

#include <cstdint>
#include <stop_token>

#include "absl/status/statusor.h"
#include "core/base/system/thread_pool.h"
#include "tabular/trial/trial.h"

// Values by sampling, for trials too long for the exact method. Threads change no result.

namespace roam::tabular {

struct SamplingOptions {
  int episodes = 0;
  int simulations = 0;  // Of the tree search, for each step.
  uint64_t seed = 0;
  ThreadPool* pool = nullptr;
  std::stop_token stop = {};
};

absl::StatusOr<Performance> SamplePolicy(const Trials& trials, const Policy& policy,
                                         const SamplingOptions& options);

// Acts by tree search. For CVaR, two rounds of other episodes first choose the threshold.
absl::StatusOr<Performance> SampleTreeSearch(const Trials& trials, const SamplingOptions& options);

}  // namespace roam::tabular
