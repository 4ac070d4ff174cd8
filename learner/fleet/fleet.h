#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/rollout/source.h"
#include "core/rpc/address.h"
#include "core/rpc/security.h"
#include "learner/fleet/roster.h"
#include "learner/fleet/shard_board.h"

namespace roam {

class Metrics;

// What `roam status` shows of the run itself.
struct RunProgress {
  std::string name;
  int target_epochs = 0;
  int epoch = 0;
  int64_t env_steps = 0;
  // These are known after an epoch.
  std::optional<double> seconds_left = std::nullopt;
  std::optional<double> entropy_mean = std::nullopt;
  std::optional<double> entropy_cvar = std::nullopt;
  std::optional<double> average_return = std::nullopt;
};

// Trajectories from whichever actors dial in. While there is none, calls wait and say so.
class Fleet : public TrajectorySource {
 public:
  struct Options {
    Address listen;
    Security security = {};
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
  // Turns actors away to wait for the next learner, while still answering for the status.
  virtual void Abandon() = 0;

  virtual void Publish(RunProgress progress) = 0;
};

}  // namespace roam
