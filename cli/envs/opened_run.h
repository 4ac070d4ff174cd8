#pragma once

#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "cli/envs/env_access.h"
#include "core/base/config/run_config.h"

namespace roam {

// A stored run's policy with its environment, for commands that try the policy out.
struct OpenedRun {
  // InvalidArgument if the policy does not fit the environment as it is now; a lesser change to
  // that is a warning. `options.deadline_seconds` is the run's.
  static absl::StatusOr<OpenedRun> Open(const std::string& folder, const EnvFlags& flags,
                                        EnvAccess::Options options);

  RunConfig config;
  PolicyWeights policy;
  EnvAccess access;
  EnvSpec spec;
};

}  // namespace roam
