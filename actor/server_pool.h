#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "actor/remote_envs.h"

namespace roam {

// Several env servers as one: each Open() goes to the one with the fewest open streams.
class ServerPool final : public EnvProvider {
 public:
  // Waits a few seconds for servers that are still starting. Unavailable names one that is not
  // there.
  static absl::StatusOr<std::unique_ptr<ServerPool>> Connect(const std::vector<Address>& addresses,
                                                             double deadline_seconds,
                                                             const std::stop_token& stop);

  // Also fails if the servers disagree.
  absl::StatusOr<EnvSpec> Describe(const std::string& settings) override;
  absl::StatusOr<std::unique_ptr<BatchedEnv>> Open(const EnvRequest& request) override;

 private:
  ServerPool() = default;
  // Every stream holds a copy of its server's channel, whose use count is thus the server's load.
  RemoteEnvs LeastBusy();

  absl::Mutex mutex_;
  std::vector<RemoteEnvs::Options> servers_;
};

}  // namespace roam
