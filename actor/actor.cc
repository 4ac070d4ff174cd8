#include "actor/actor.h"

#include <algorithm>
#include <string>

#include "actor/session.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/stopwatch.h"
#include "core/base/system/wait.h"
#include "core/rpc/connection.h"

namespace roam {
namespace {

constexpr double kFirstPauseSeconds = 0.05;
constexpr double kLongestPauseSeconds = 1;
constexpr double kRepeatComplaintSeconds = 30;

}  // namespace

absl::Status RunActor(const ActorOptions& options, Metrics& metrics, const std::stop_token& stop) {
  ActorMetrics own_metrics(metrics);
  const std::shared_ptr<grpc::Channel> learner = Dial(options.learner);
  const RemoteEnvs::Options envs{
      .channel = Dial(options.envserver), .address = options.envserver, .stop = stop};
  const std::string learner_name = "learner " + options.learner.ToString();

  absl::Status last_complaint;
  Stopwatch since_complaint;
  double pause_seconds = kFirstPauseSeconds;
  while (true) {
    const double shards_before = own_metrics.shards.Value();
    const absl::Status status = RunSession(learner, envs, own_metrics);
    if (status.ok() || stop.stop_requested()) return absl::OkStatus();
    if (absl::IsFailedPrecondition(status)) {
      return absl::PermissionDeniedError(
          absl::StrCat(learner_name, " refused this actor: ", status.message()));
    }
    own_metrics.broken_sessions.Increment();
    if (status != last_complaint || since_complaint.Seconds() > kRepeatComplaintSeconds) {
      Log(absl::IsAborted(status) ? "" : learner_name + ": ", status.message(), "; trying again");
      last_complaint = status;
      since_complaint.Lap();
    }
    if (own_metrics.shards.Value() > shards_before) pause_seconds = kFirstPauseSeconds;
    Pause(pause_seconds, stop);
    pause_seconds = std::min(2 * pause_seconds, kLongestPauseSeconds);
  }
}

}  // namespace roam
