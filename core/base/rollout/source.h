#pragma once

#include <stop_token>

#include "absl/status/statusor.h"
#include "core/base/env/spec.h"
#include "core/base/policy/architecture.h"
#include "core/base/rollout/plan.h"
#include "core/base/rollout/trajectories.h"

namespace roam {

// Where trajectories of one environment come from: this process, or a fleet of actors. Every
// source gives the same bytes for the same plan and policy.
//
// Threads: one caller at a time. Calls block, and return Cancelled soon after `stop` is requested.
class TrajectorySource {
 public:
  virtual ~TrajectorySource() = default;

  // Must succeed before Collect() is called.
  virtual absl::StatusOr<EnvSpec> Describe(std::stop_token stop) = 0;

  virtual absl::StatusOr<Trajectories> Collect(const RolloutPlan& plan, const PolicyWeights& policy,
                                               std::stop_token stop) = 0;
};

}  // namespace roam
