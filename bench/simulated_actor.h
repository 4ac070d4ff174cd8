#pragma once

#include <string>

#include "absl/status/status.h"
#include "core/base/env/spec.h"
#include "core/rpc/address.h"

namespace roam {

// Holds one session over a connection of its own, and answers every lease at once with the packed
// trajectories `shard`. OK if the learner finishes its run.
absl::Status SimulateActor(const Address& learner, const EnvSpec& spec, const std::string& shard);

}  // namespace roam
