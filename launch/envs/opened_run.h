#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "actor/embedded_source.h"
#include "core/base/run/run_config.h"
#include "launch/envs/env_access.h"

namespace roam {

// A stored run's policy with its environment, for commands that try the policy out.
struct OpenedRun {
  // For a command that rolls out on every core: the most Python servers that are worth starting.
  static constexpr int kManyStreams = 10;

  // InvalidArgument if the policy does not fit the environment as it is now; a lesser change to
  // that is a warning. `options.deadline_seconds` is the run's.
  static absl::StatusOr<OpenedRun> Open(const std::string& folder, const EnvFlags& flags,
                                        EnvAccess::Options options);

  RunConfig config;
  PolicyWeights policy;
  EnvSite site;
  EnvAccess access;
  std::unique_ptr<EmbeddedSource> source;
  EnvSpec spec;  // As the run is judged on it.
  Constraints constraints;
};

}  // namespace roam
