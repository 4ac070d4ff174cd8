#pragma once

#include <stop_token>

#include "absl/status/status.h"
#include "core/rpc/address.h"

namespace roam {

class Metrics;

struct ActorOptions {
  Address learner;
  Address envserver;
};

// Works for a learner until that finishes its run or `stop` is requested; both give OK. Waits for
// a learner or env server that is away, and says so. Fails only if the learner refuses this actor.
absl::Status RunActor(const ActorOptions& options, Metrics& metrics, const std::stop_token& stop);

}  // namespace roam
