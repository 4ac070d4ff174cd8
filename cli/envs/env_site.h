#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/commands/commands.h"
#include "cli/process/child.h"
#include "core/base/config/run_config.h"
#include "core/rpc/address.h"
#include "core/rpc/security.h"
#include "envserver/mujoco/model_folder.h"

namespace roam {

// Where a command finds its config's environment: on running servers, on Python servers that it
// starts, or in its own process.
struct EnvSite {
  static absl::StatusOr<EnvSite> For(const RunConfig& config, const EnvFlags& flags);

  // Starts an env server for it on a free loopback port, which prints its address.
  Child::Command ServerCommand(int threads, std::map<std::string, std::string> variables) const;

  std::vector<Address> servers;
  Security security;         // For those.
  bool needs_files = false;  // The user's own: a model or a Python module.
  ModelFolder folder;
  std::vector<std::string> python_arguments;  // Of roam_rl.serve. Empty for any other type.
};

}  // namespace roam
