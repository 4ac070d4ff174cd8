#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/env/batched_env.h"
#include "core/base/system/thread_pool.h"
#include "launch/envs/env_site.h"

namespace roam {

// The environments of a site, for a command that rolls out in its own process, and any servers that
// were started for them.
struct EnvAccess {
  struct Options {
    ThreadPool* pool = nullptr;  // Must outlive the result.
    int streams = 1;             // The most that will be open at once.
    double deadline_seconds = 0;
    std::stop_token stop = {};
  };

  static absl::StatusOr<EnvAccess> Open(const EnvSite& site, const Options& options);

  EnvAccess() = default;
  EnvAccess(EnvAccess&&) = default;
  EnvAccess& operator=(EnvAccess&&) = default;
  // Waits for the servers to close their environments.
  ~EnvAccess();

  // The same status, or one that also says how a server that was started has died.
  absl::Status Explain(const absl::Status& status) const;

  std::vector<std::unique_ptr<Child>> servers;
  std::unique_ptr<EnvProvider> envs;
};

}  // namespace roam
