#pragma once

#include <memory>

#include "core/base/env/batched_env.h"
#include "core/rpc/address.h"
#include "core/rpc/security.h"

namespace roam {

class Metrics;

// Serves roam.v1.EnvironmentService, with a thread per stream, until it is destroyed.
class EnvServer {
 public:
  struct Options {
    Address listen = {.host = "127.0.0.1", .port = 0};
    Security security = {};
    int grace_seconds = 1;  // For open streams, at the end.
    // A benchmark turns this off, to stand for a server on another machine.
    bool takes_shortcuts = true;
  };

  // `envs` and `metrics` must outlive it.
  static absl::StatusOr<std::unique_ptr<EnvServer>> Start(EnvProvider& envs, Metrics& metrics,
                                                          const Options& options);
  virtual ~EnvServer() = default;

  virtual const Address& address() const = 0;
};

}  // namespace roam
