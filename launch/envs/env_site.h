#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/run/run_config.h"
#include "core/rpc/address.h"
#include "core/rpc/security.h"
#include "envserver/mujoco/model_folder.h"
#include "launch/envs/trust.h"
#include "launch/flags.h"
#include "launch/process/child.h"

namespace roam {

// Where a config came from.
struct ConfigSource {
  // A preset or a file, which is a run's if it lies in a run folder.
  static ConfigSource Of(const std::string& file_or_preset);
  static ConfigSource OfRun(const std::filesystem::path& run);

  std::filesystem::path folder;  // Relative paths in the config start here.
  bool stored = false;           // Then it may be someone else's.
};

// Where a command finds its config's environment: on running servers, on Python servers that it
// starts, or in its own process.
struct EnvSite {
  // InvalidArgument if a stored config names Python code that the user does not trust, as
  // docs/security.md defines it.
  static absl::StatusOr<EnvSite> For(const RunConfig& config, const ConfigSource& source,
                                     const EnvFlags& flags);

  // Where Python may look for this code of the config. InvalidArgument as above.
  absl::StatusOr<std::vector<std::filesystem::path>> FoldersFor(const PythonCode& code) const;

  // Starts an env server for it on a free loopback port, which prints its address.
  Child::Command ServerCommand(int threads, std::map<std::string, std::string> variables) const;

  std::vector<Address> servers;
  Security security;                          // For those.
  bool needs_files = false;                   // The user's own: a model or a Python module.
  ModelFolder folder;                         // Absolute.
  std::vector<std::string> python_arguments;  // Of roam_rl.serve. Empty for any other type.
  // Where Python may find the config's code. The user trusts that code in each of them.
  std::vector<std::filesystem::path> module_folders;
  std::optional<std::filesystem::path> untrusted_run;  // If the config may be someone else's.
};

// Runs a module with its arguments in the interpreter that ROAM_PYTHON names, importing from
// `folders` first.
Child::Command PythonCommand(const std::vector<std::string>& words,
                             const std::vector<std::filesystem::path>& folders,
                             std::map<std::string, std::string> variables);

}  // namespace roam
