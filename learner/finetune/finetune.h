#pragma once

#include <memory>

#include "learner/algorithms/algorithm.h"

namespace roam {

// The policy of `finetune.init`, or a fresh one. A KeyError() if that run is damaged, or its policy
// does not fit the environment.
absl::StatusOr<PolicyWeights> StartingPolicy(const RunConfig& config, const EnvSpec& spec);

// A KeyError() if the task does not fit the environment or this machine.
absl::Status CheckFinetune(const RunConfig& config, const EnvSpec& spec);

// Raises the return of `finetune.task` (thesis 8.5.3 and 9.7.3). `pool` must outlive it.
absl::StatusOr<std::unique_ptr<Algorithm>> MakeFinetune(const RunConfig& config,
                                                        const EnvSpec& spec, ThreadPool& pool);

}  // namespace roam
