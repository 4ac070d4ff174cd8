#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "core/base/env/batched_env.h"
#include "envserver/domain.h"

namespace roam {

// A domain with its complete spec.
struct DescribedDomain {
  std::unique_ptr<const Domain> domain;
  EnvSpec spec;
};

// Runs one simulation of the domain per slot, and makes every check that BatchedEnv promises.
absl::StatusOr<std::unique_ptr<BatchedEnv>> OpenSlots(std::shared_ptr<const DescribedDomain> source,
                                                      int slots, const std::string& task);

}  // namespace roam
