#pragma once

#include <memory>
#include <stop_token>

#include "launch/envs/env_site.h"
#include "learner/epoch/setup.h"

namespace roam {

// The Python process that serves a run's own reward, on loopback.
struct RewardProcess {
  // It is empty if the run has no such reward.
  static absl::StatusOr<RewardProcess> Start(const RunConfig& config, const EnvSite& site,
                                             const std::stop_token& stop);

  std::unique_ptr<Child> child;
  RewardServer server;
};

}  // namespace roam
