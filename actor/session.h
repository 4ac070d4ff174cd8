#pragma once

#include <memory>

#include "absl/status/status.h"
#include "actor/remote_envs.h"
#include "core/rpc/metrics.h"

namespace roam {

struct ActorMetrics {
  explicit ActorMetrics(Metrics& metrics);

  prometheus::Gauge& connected;
  prometheus::Counter& steps;
  prometheus::Counter& shards;
  prometheus::Counter& policies;
  prometheus::Counter& broken_sessions;
  prometheus::Histogram& shard_seconds;
};

// One Work call, as learner.proto describes it; the learner supplies the deadline of `envs`.
// OK if the learner finished its run, and FailedPrecondition only if it refuses this actor.
absl::Status RunSession(const std::shared_ptr<grpc::Channel>& learner, RemoteEnvs::Options envs,
                        ActorMetrics& metrics);

}  // namespace roam
