#include <iostream>

#include "actor/actor.h"
#include "cli/commands/commands.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "core/base/system/wait.h"
#include "core/rpc/metrics.h"
#include "envserver/local_envs.h"
#include "envserver/service.h"
#include "launch/network.h"
#include "launch/security.h"

namespace roam {
namespace {

constexpr int kDrainSeconds = 6;

}  // namespace

absl::Status Run(const ActorCommand& command, const std::stop_token& stop) {
  SetLogName("roam actor");
  ActorOptions options;
  ROAM_ASSIGN_OR_RETURN(options.learner, PeerAddress("--learner", command.learner));
  ROAM_ASSIGN_OR_RETURN(options.envservers, PeerAddresses("--envserver", command.envservers));
  ROAM_ASSIGN_OR_RETURN(options.security, LoadSecurity(command.security, {.dials = true}));
  options.give_up_seconds = command.give_up_seconds;
  std::optional<ModelFolder> models;
  if (!command.models.empty()) models = {.path = command.models, .confined = true};
  ThreadPool pool(options.envservers.empty() ? command.threads.value_or(UsableCores()) : 1);
  LocalEnvs envs(BuiltInEnvTypes(models), &pool);
  options.own_envs = &envs;
  options.shards_in_flight = command.shards_in_flight;
  if (options.envservers.empty())
    options.shards_in_flight = command.shards_in_flight.value_or(pool.threads());
  Metrics metrics("actor");
  ROAM_RETURN_IF_ERROR(ServeMetrics(command.network, options.security, metrics));
  return RunActor(options, metrics, stop);
}

absl::Status Run(const EnvServerCommand& command, const std::stop_token& stop) {
  SetLogName("roam envserver");
  ROAM_ASSIGN_OR_RETURN(const Security security, LoadSecurity(command.security, {.listens = true}));
  ROAM_ASSIGN_OR_RETURN(const Address address,
                        ListenAddress("--listen", command.listen, command.network, security));
  Metrics metrics("envserver");
  std::optional<ModelFolder> models;
  if (!command.models.empty()) models = {.path = command.models, .confined = !command.any_path};
  ThreadPool pool(command.threads.value_or(UsableCores()));
  LocalEnvs envs(BuiltInEnvTypes(models), &pool);
  ROAM_RETURN_IF_ERROR(ServeMetrics(command.network, security, metrics));
  ROAM_ASSIGN_OR_RETURN(
      const std::unique_ptr<EnvServer> server,
      EnvServer::Start(envs, metrics,
                       {.listen = address, .security = security, .grace_seconds = kDrainSeconds}));
  Log("listening on ", server->address().ToString());
  std::cout << server->address().ToString() << '\n' << std::flush;
  AwaitStop(stop);
  return absl::OkStatus();
}

}  // namespace roam
