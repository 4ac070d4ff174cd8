#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "core/base/env/batched_env.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace roam {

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
    std::string token = {};
    std::stop_token stop = {};
    std::function<void(double seconds)> on_round_trip = {};
    std::function<void()> on_error = {};  // Of a stream that had been opened.
    std::function<void(bool accepts_pings)> on_spec = {};
  };

  explicit RemoteEnvs(Options options) : options_(std::move(options)) {}

  const std::string& name() const { return options_.name; }

  absl::StatusOr<EnvSpec> Describe(const std::string& settings) override;
  absl::StatusOr<std::unique_ptr<BatchedEnv>> Open(const EnvRequest& request) override;

 private:
  Options options_;
};

}  // namespace roam
