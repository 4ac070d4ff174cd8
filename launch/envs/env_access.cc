#include "launch/envs/env_access.h"

#include <algorithm>

#include "actor/server_pool.h"
#include "core/base/config/key_error.h"
#include "core/base/output.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/wait.h"
#include "core/base/text.h"
#include "envserver/local_envs.h"
#include "launch/security.h"

namespace roam {
namespace {

constexpr int kBadUsage = 2;
constexpr double kDyingSeconds = 0.3;  // Its sockets close before its exit code is known.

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
                                                 const std::string& token, EnvAccess& access) {
  Child::Command command = site.ServerCommand(1, SecurityVariables(token));
  command.cleans_up = true;
  const int count = std::min(options.streams, options.pool->threads());
  Log("starting ", Counted(count, "env server"), ": ", ShellCommand(command.words));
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
  ServerPool::Options remote{.addresses = site.servers,
                             .security = site.security,
                             .deadline_seconds = options.deadline_seconds,
                             .stop = options.stop,
                             .reconnect = true};
  if (!site.python_arguments.empty()) {
    // Other users of this machine can reach loopback too.
    remote.security = {.token = RandomToken()};
    ROAM_ASSIGN_OR_RETURN(remote.addresses,
                          StartPython(site, options, remote.security.token, access));
  }
  if (remote.addresses.empty()) {
    access.envs = std::make_unique<LocalEnvs>(BuiltInEnvTypes(site.folder), options.pool);
    return access;
  }
  auto pool = std::make_unique<ServerPool>(std::move(remote));
  ROAM_RETURN_IF_ERROR(pool->AwaitAll());
  access.envs = std::move(pool);
  return access;
}

EnvAccess::~EnvAccess() {
  envs.reset();
  std::ranges::for_each(servers, &Child::AskToStop);
}

absl::Status EnvAccess::Explain(const absl::Status& status) const {
  if (!absl::IsUnavailable(status) || servers.empty()) return status;
  Pause(kDyingSeconds, {});
  for (const std::unique_ptr<Child>& server : servers) {
    if (const std::optional<int> code = server->ExitCode()) {
      return InContext(absl::StrCat("a Python env server died with exit code ", *code), status);
    }
  }
  return status;
}

}  // namespace roam
