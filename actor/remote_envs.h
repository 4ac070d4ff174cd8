#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "absl/synchronization/mutex.h"
#include "core/base/env/batched_env.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace roam {

// What one server last answered to an Open, so that neither settings nor spec need travel again.
//
// Threads: calls may overlap.
class SpecCache {
 public:
  struct Entry {
    std::string settings;
    std::shared_ptr<const EnvSpec> expected;  // That the spec was found to agree with.
    std::string id;
    std::shared_ptr<const EnvSpec> spec;
  };

  std::shared_ptr<const Entry> Get() {
    const absl::MutexLock lock(mutex_);
    return entry_;
  }
  void Set(std::shared_ptr<const Entry> entry) {
    const absl::MutexLock lock(mutex_);
    entry_ = std::move(entry);
  }

 private:
  absl::Mutex mutex_;
  std::shared_ptr<const Entry> entry_ ABSL_GUARDED_BY(mutex_);
};

// Environments simulated by one env server. Each Open() starts a stream of its
// own, which any error ends.
//
// Calls fail with Unavailable if no server can be reached, DeadlineExceeded if one takes longer
// than the deadline to answer, and Cancelled once `stop` is requested. Time in which this process
// stood still does not count towards the deadline.
class RemoteEnvs final : public EnvProvider {
 public:
  struct Options {
    std::shared_ptr<grpc::Channel> channel;
    std::string name;  // For messages.
    double deadline_seconds = 0;
    int loopback_port = 0;  // If the channel leads to one, each stream offers a Shortcut.
    std::string token = {};
    std::stop_token stop = {};
    std::function<void(double seconds)> on_round_trip = {};
    std::function<void()> on_error = {};  // Of a stream that had been opened.
    std::function<void(bool accepts_pings)> on_spec = {};
    std::shared_ptr<const EnvSpec> expected = nullptr;  // Open() is Aborted on any other spec.
    std::shared_ptr<SpecCache> cache = std::make_shared<SpecCache>();
  };

  explicit RemoteEnvs(Options options) : options_(std::move(options)) {}

  const std::string& name() const { return options_.name; }

  absl::StatusOr<EnvSpec> Describe(const std::string& settings) override;
  absl::StatusOr<std::unique_ptr<BatchedEnv>> Open(const EnvRequest& request) override;

 private:
  Options options_;
};

}  // namespace roam
