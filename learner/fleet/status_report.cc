#include "learner/fleet/status_report.h"

namespace roam {

v1::GetStatusResponse ReportStatus(const RunProgress& progress, FleetState& fleet) {
  using Report = v1::GetStatusResponse;
  Report report;
  report.set_name(progress.name);
  report.set_epoch(progress.epoch);
  report.set_target_epochs(progress.target_epochs);
  report.set_env_steps(progress.env_steps);
  if (progress.seconds_left) report.set_seconds_left(*progress.seconds_left);
  if (progress.entropy_mean) report.set_entropy_mean(*progress.entropy_mean);
  if (progress.entropy_cvar) report.set_entropy_cvar(*progress.entropy_cvar);
  if (progress.average_return) report.set_average_return(*progress.average_return);

  const auto [shards, done] = fleet.board.Count();
  report.set_shards(shards);
  report.set_shards_done(done);
  for (const ActorInfo& info : fleet.actors.Joined()) {
    Report::Actor& actor = *report.add_actors();
    actor.set_name(info.name);
    actor.set_build(info.build);
    actor.set_peer(info.peer);
    if (info.shard) actor.set_shard(*info.shard);
    actor.set_shards_done(info.shards_done);
    actor.set_steps_per_second(info.steps_per_second);
  }

  report.set_state(report.actors().empty() ? Report::STATE_WAITING : Report::STATE_TRAINING);
  if (fleet.run_state == RunState::kFinished) report.set_state(Report::STATE_FINISHED);
  if (fleet.run_state == RunState::kFailed) report.set_state(Report::STATE_FAILED);
  return report;
}

}  // namespace roam
