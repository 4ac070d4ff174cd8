#pragma once

#include <optional>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "core/base/env/spec.h"

namespace roam {

// Decides which actors may join, and learns the environment's spec from the first that does.
//
// Threads: all calls may overlap.
class Roster {
 public:
  struct Options {
    // Refuse actors whose results may differ from the learner's own, instead of warning.
    bool strict = false;
    // The settings are known to be good, so a server that rejects them is itself at fault.
    bool settings_checked = false;
    // When resuming, the run's spec.
    std::optional<EnvSpec> stored_spec = std::nullopt;
  };

  explicit Roster(Options options) : options_(std::move(options)) {}

  // Each refusal is a FailedPrecondition.
  absl::Status CheckBuild(const std::string& who, const std::string& build);
  // `described` is the answer of the actor's env server. Other errors of that pass through.
  absl::Status CheckSpec(const absl::StatusOr<EnvSpec>& described);

  // Waits up to `timeout` for the first spec, or for the first server to reject the settings.
  std::optional<absl::StatusOr<EnvSpec>> AwaitSpec(absl::Duration timeout);

  // Why the last actor that could not join did not; empty if there was none.
  std::string LastObstacle();

 private:
  const Options options_;
  absl::Mutex mutex_;
  std::optional<absl::StatusOr<EnvSpec>> spec_ ABSL_GUARDED_BY(mutex_);
  std::set<std::string> builds_warned_of_ ABSL_GUARDED_BY(mutex_);
  std::string last_obstacle_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace roam
