#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "core/base/env/batched_env.h"
#include "core/base/system/thread_pool.h"
#include "envserver/domain/domain.h"

namespace roam {

// A domain with its complete spec.
struct DescribedDomain {
  std::unique_ptr<const Domain> domain;
  EnvSpec spec;
};

// Runs one simulation of the domain per slot, and makes every check that BatchedEnv promises.
// Costly slots step on the threads of `pool`, if there is one.
absl::StatusOr<std::unique_ptr<BatchedEnv>> OpenSlots(std::shared_ptr<const DescribedDomain> source,
                                                      const EnvRequest& request, ThreadPool* pool);

}  // namespace roam
