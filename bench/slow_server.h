#pragma once

#include <memory>
#include <optional>

#include "core/rpc/metrics.h"
#include "envserver/local_envs.h"
#include "envserver/service.h"

namespace roam {

// An env server in this process, on loopback. Beside the built-in types it has `sleeper`, each of
// whose steps takes `env.seconds` but no processor.
class SlowServer final : private EnvProvider {
 public:
  // With `delay_seconds` it stands for another machine: every Step comes by gRPC, and waits that
  // much more.
  static absl::StatusOr<std::unique_ptr<SlowServer>> Start(
      std::optional<double> delay_seconds = {});
  explicit SlowServer(double delay_seconds);

  std::string address() const { return server_->address().ToString(); }

 private:
  absl::StatusOr<EnvSpec> Describe(const std::string& settings) override {
    return envs_.Describe(settings);
  }
  absl::StatusOr<std::unique_ptr<BatchedEnv>> Open(const EnvRequest& request) override;

  double delay_seconds_;
  LocalEnvs envs_;
  Metrics metrics_{"envserver"};
  std::unique_ptr<EnvServer> server_;
};

}  // namespace roam
