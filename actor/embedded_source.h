#pragma once

#include <string>
#include <utility>

#include "core/base/env/batched_env.h"
#include "core/base/rollout/source.h"
#include "core/base/system/thread_pool.h"

namespace roam {

// Rolls out shards on the threads of this process. `envs` and `pool` must outlive it.
class EmbeddedSource final : public TrajectorySource {
 public:
  EmbeddedSource(EnvProvider& envs, std::string env_settings, ThreadPool& pool)
      : envs_(envs), env_settings_(std::move(env_settings)), pool_(pool) {}

  absl::StatusOr<EnvSpec> Describe(std::stop_token stop) override;
  absl::StatusOr<Trajectories> Collect(const RolloutPlan& plan, const PolicyWeights& weights,
                                       std::stop_token stop) override;

 private:
  EnvProvider& envs_;
  std::string env_settings_;
  ThreadPool& pool_;
  EnvSpec spec_;
};

}  // namespace roam
