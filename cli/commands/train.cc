#include <iostream>
#include <optional>

#include <nlohmann/json.hpp>

#include "actor/embedded_source.h"
#include "cli/commands/commands.h"
#include "cli/commands/load_config.h"
#include "cli/commands/network.h"
#include "cli/envs/env_access.h"
#include "cli/output.h"
#include "cli/process/local_actors.h"
#include "cli/progress.h"
#include "core/base/config/key_error.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"
#include "core/rpc/metrics.h"
#include "learner/algorithms/algorithm.h"
#include "learner/fleet/fleet.h"
#include "learner/training/learning_metrics.h"
#include "learner/training/trainer.h"

namespace roam {
namespace {

// Wires the roles of one run together.
class Training {
 public:
  Training(const TrainCommand& command, RunConfig config, EnvSite site, RunFolder folder)
      : command_(command),
        config_(std::move(config)),
        site_(std::move(site)),
        folder_(std::move(folder)),
        pool_(config_.threads.value_or(UsableCores())),
        display_(folder_.path().string(), config_.epochs),
        learning_metrics_(MakeLearningMetrics(metrics_, config_.epochs)) {}

  absl::Status Run(const std::stop_token& stop) {
    const bool wants_actors = command_.listen || config_.actors > 0;
    if (wants_actors) ROAM_RETURN_IF_ERROR(CheckBeforeActorsCome(stop));
    // The actors of a finished run have been dismissed, and a learner must not wait for them.
    const bool finished = settings_checked_ && folder_.EpochsDone() >= config_.epochs;
    const bool embedded = !wants_actors || finished;
    ROAM_RETURN_IF_ERROR(ServeMetrics(command_.network, metrics_));

    const absl::Status status = embedded ? TrainEmbedded(stop) : TrainWithActors(stop);
    if (absl::IsCancelled(status)) SayHowToResume();
    ROAM_RETURN_IF_ERROR(status);
    Log("done; next: ", ShellCommand({command_.command_line[0], "eval", folder_.path()}));
    std::cout << folder_.path().string() << '\n';
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<EnvAccess> OpenEnvs(int streams, const std::stop_token& stop) {
    return EnvAccess::Open(site_, {.pool = &pool_,
                                   .streams = streams,
                                   .deadline_seconds = config_.learner.step_deadline_seconds,
                                   .stop = stop});
  }

  // The spec that counts comes through the first actor. But where this machine can tell it too, a
  // mistake should not have to wait for a cluster to start.
  absl::Status CheckBeforeActorsCome(const std::stop_token& stop) {
    if (config_.actors == 0 && site_.needs_files) return absl::OkStatus();
    ROAM_ASSIGN_OR_RETURN(const EnvAccess access, OpenEnvs(1, stop));
    const absl::StatusOr<EnvSpec> spec = access.envs->Describe(config_.env_settings);
    if (config_.actors == 0 && BlamedKey(spec.status()) == "env.type") {
      Log("leaving it to the env servers to judge ", spec.status().message());
      return absl::OkStatus();
    }
    ROAM_RETURN_IF_ERROR(spec.status());
    settings_checked_ = true;
    ROAM_RETURN_IF_ERROR(folder_.CheckSameRun(config_, *spec));
    return CheckAlgorithm(config_, *spec, pool_.threads());
  }

  absl::Status TrainFrom(TrajectorySource& source, const std::stop_token& stop) {
    return Train({.config = config_,
                  .folder = folder_,
                  .source = source,
                  .pool = pool_,
                  .observers = {learning_metrics_.get(), &display_}},
                 stop);
  }

  absl::Status TrainEmbedded(const std::stop_token& stop) {
    const auto shards =
        static_cast<int>(CeilDiv(config_.rollout.trajectories, config_.rollout.shard_size));
    ROAM_ASSIGN_OR_RETURN(const EnvAccess access, OpenEnvs(shards, stop));
    EmbeddedSource source(*access.envs, config_.env_settings, pool_);
    return TrainFrom(source, stop);
  }

  absl::Status TrainWithActors(const std::stop_token& stop) {
    ROAM_ASSIGN_OR_RETURN(
        const Address listen,
        ListenAddress("--listen", command_.listen.value_or("127.0.0.1:0"), command_.network));
    Fleet::Options options{
        .listen = listen,
        .env_settings = config_.env_settings,
        .step_deadline_seconds = config_.learner.step_deadline_seconds,
        .roster = {.strict = command_.strict, .settings_checked = settings_checked_},
        .board = {.lease_timeout_seconds = config_.learner.lease_timeout_seconds}};
    if (const auto& stored = folder_.stored()) options.roster.stored_spec = stored->spec;
    ROAM_ASSIGN_OR_RETURN(const std::unique_ptr<Fleet> fleet, Fleet::Start(options, metrics_));
    Log("listening on ", fleet->address().ToString());

    std::stop_source give_up;
    const std::stop_callback forward(stop, [&] { give_up.request_stop(); });
    const int threads_each = std::max(1, UsableCores() / std::max(1, config_.actors));
    LocalActors actors({.count = config_.actors,
                        .learner = fleet->address(),
                        .envservers = site_.servers,
                        .start_envserver = site_.ServerCommand(threads_each)},
                       give_up);
    absl::Status status = TrainFrom(*fleet, give_up.get_token());
    if (status.ok() || !command_.listen) fleet->Dismiss();
    ROAM_RETURN_IF_ERROR(actors.Stop());
    return status;
  }

  void SayHowToResume() const {
    const std::optional<int> saved = display_.epochs_saved();
    Log("interrupted",
        saved ? absl::StrCat("; epoch ", *saved, " is saved in ", folder_.path().string()) : "",
        ". To resume, run the same command again:\n  ", ShellCommand(command_.command_line));
  }

  const TrainCommand& command_;
  RunConfig config_;
  EnvSite site_;
  RunFolder folder_;
  ThreadPool pool_;

  bool settings_checked_ = false;
  Metrics metrics_{"learner"};
  ProgressDisplay display_;
  std::unique_ptr<TrainingObserver> learning_metrics_;
};

// Makes `env_folder` absolute, so that the stored config finds the environment's files from
// anywhere.
absl::StatusOr<RunConfig> ReadWithFolder(const TrainCommand& command, Document& document) {
  namespace fs = std::filesystem;
  ROAM_ASSIGN_OR_RETURN(RunConfig config, ReadRunConfig(document));
  ROAM_ASSIGN_OR_RETURN(const EnvSite site, EnvSite::For(config, command.envs));
  if (!site.needs_files) return config;
  const fs::path base = command.envs.models.empty() ? fs::path(command.config).parent_path() : "";
  const std::string folder = fs::weakly_canonical(fs::absolute(base / site.folder.path));
  if (!IsUtf8(folder)) return BadInput("the path ", Quoted(folder), " is not UTF-8");
  ROAM_RETURN_IF_ERROR(document.Set("env_folder=" + Json(folder).dump(), "env_folder"));
  return ReadRunConfig(document);
}

absl::Status TrainWith(const TrainCommand& command, Document& document,
                       const std::stop_token& stop) {
  ROAM_ASSIGN_OR_RETURN(RunConfig config, ReadWithFolder(command, document));
  ROAM_ASSIGN_OR_RETURN(EnvSite site, EnvSite::For(config, command.envs));
  if (command.listen && config.actors == 0 && !site.servers.empty()) {
    return BadInput(
        "--envserver: a learner simulates nothing; give it to the actors, or add --actors N");
  }
  ROAM_ASSIGN_OR_RETURN(
      RunFolder folder,
      RunFolder::Claim(command.out.empty() ? absl::StrCat("runs/", config.name, "-", config.seed)
                                           : command.out));
  return Training(command, std::move(config), std::move(site), std::move(folder)).Run(stop);
}

}  // namespace

absl::Status Run(const TrainCommand& command, const std::stop_token& stop) {
  if (command.listen) SetLogName("roam learner");
  ROAM_ASSIGN_OR_RETURN(Document document, LoadConfig(command.config, command.overrides));
  const absl::Status status = TrainWith(command, document, stop);
  return document.Locate(status);
}

}  // namespace roam
