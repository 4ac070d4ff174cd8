#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "core/base/env/batched_env.h"
#include "core/rpc/address.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace roam {

// Environments simulated by the env servers behind one address. Each Open() starts a stream of its
// own, which any error ends.
//
// Calls fail with Unavailable if no server can be reached, DeadlineExceeded if one takes longer
// than the deadline to answer, and Cancelled once `stop` is requested.
class RemoteEnvs final : public EnvProvider {
 public:
  struct Options {
    std::shared_ptr<grpc::Channel> channel;  // From Dial(address).
    Address address;
    double deadline_seconds = 0;
    std::stop_token stop = {};
  };

  explicit RemoteEnvs(Options options) : options_(std::move(options)) {}

  absl::StatusOr<EnvSpec> Describe(const std::string& settings) override;
  absl::StatusOr<std::unique_ptr<BatchedEnv>> Open(const EnvRequest& request) override;

 private:
  Options options_;
};

}  // namespace roam
