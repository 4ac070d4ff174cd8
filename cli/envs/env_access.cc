#include "cli/envs/env_access.h"

#include <algorithm>

#include "actor/server_pool.h"
#include "cli/output.h"
#include "core/base/config/key_error.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/wait.h"
#include "core/base/text.h"
#include "envserver/local_envs.h"

namespace roam {
namespace {

constexpr int kBadUsage = 2;

// The server has said why on standard error.
absl::Status WhyItEnded(Child& server, const std::stop_token& stop) {
  while (!server.ExitCode()) {
    if (!Pause(0.01, stop)) return Interrupted();
  }
  if (server.ExitCode() == kBadUsage)
    return KeyError("env.id", "the Python env server could not load it; see above");
  return absl::FailedPreconditionError(
      absl::StrCat("the Python env server exited with code ", server.ExitCode().value_or(0),
                   " as it started. It needs roam_rl (pip install ./python in roam's checkout) in "
                   "the interpreter that ROAM_PYTHON names, by default python3"));
}

// One process a stream, since Python threads take turns.
absl::StatusOr<std::vector<Address>> StartPython(const EnvSite& site,
                                                 const EnvAccess::Options& options,
                                                 EnvAccess& access) {
  const Child::Command command = site.ServerCommand(1);
  const int count = std::min(options.streams, options.pool->threads());
  Log("starting ", Counted(count, "env server"), ": ",
      ShellCommand({command.words.begin() + 1, command.words.end()}));
  for (int i = 0; i < count; ++i) {
    ROAM_ASSIGN_OR_RETURN(access.servers.emplace_back(), Child::Start(command));
  }
  std::vector<Address> addresses;
  for (const std::unique_ptr<Child>& server : access.servers) {
    const std::optional<std::string> line = server->ReadLine(options.stop);
    if (!line) return WhyItEnded(*server, options.stop);
    const absl::StatusOr<Address> address = Address::Parse(*line);
    if (!address.ok())
      return absl::InternalError("the Python env server printed " + Quoted(*line) +
                                 " in place of its address");
    addresses.push_back(*address);
  }
  return addresses;
}

}  // namespace

absl::StatusOr<EnvAccess> EnvAccess::Open(const EnvSite& site, const Options& options) {
  EnvAccess access;
  std::vector<Address> addresses = site.servers;
  if (!site.python_arguments.empty()) {
    ROAM_ASSIGN_OR_RETURN(addresses, StartPython(site, options, access));
  }
  if (addresses.empty()) {
    access.envs = std::make_unique<LocalEnvs>(BuiltInEnvTypes(site.folder), options.pool);
  } else {
    ROAM_ASSIGN_OR_RETURN(access.envs,
                          ServerPool::Connect(addresses, options.deadline_seconds, options.stop));
  }
  return access;
}

}  // namespace roam
