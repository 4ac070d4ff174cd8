#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/rollout/source.h"
#include "core/rpc/address.h"
#include "learner/fleet/roster.h"
#include "learner/fleet/shard_board.h"

namespace roam {

class Metrics;

// Trajectories from whichever actors dial in. While there is none, calls wait and say so.
class Fleet : public TrajectorySource {
 public:
  struct Options {
    Address listen;
    std::string env_settings;
    double step_deadline_seconds = 0;
    Roster::Options roster = {};
    ShardBoard::Options board;
  };

  // Starts roam.v1.LearnerService. `metrics` must outlive the fleet.
  static absl::StatusOr<std::unique_ptr<Fleet>> Start(const Options& options, Metrics& metrics);

  virtual const Address& address() const = 0;

  // Tells the actors to exit. Without it they outlive the fleet, and wait for the next learner.
  virtual void Dismiss() = 0;
};

}  // namespace roam
