#include "learner/agents/task.h"

#include <algorithm>

#include "core/base/config/key_error.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "learner/replay/relabel.h"

namespace roam {
namespace {

absl::Status UnknownTask(const FinetuneConfig& config, const EnvSpec& spec) {
  std::vector<std::string> known;
  for (const TaskEntry& entry : config.tasks) {
    if (entry.own()) known.push_back(entry.name);
  }
  known.insert(known.end(), spec.tasks.begin(), spec.tasks.end());
  return KeyError(
      "finetune.task",
      absl::StrCat("unknown task ", Quoted(config.task), "; ",
                   known.empty() ? "this environment has none, so define a goal under 'tasks'"
                                 : Suggestion(config.task, known)));
}

absl::StatusOr<Goal> FindGoal(const TaskEntry& entry, const EnvSpec& spec) {
  const absl::StatusOr<std::vector<int>> features = spec.FindFeatures(entry.features);
  if (!features.ok()) return KeyError(entry.key + ".features", features.status().message());
  Goal goal = entry.goal;
  goal.features = *features;
  if (const absl::Status valid = goal.Validate(spec.feature_width()); !valid.ok()) {
    return KeyError(entry.key, valid.message());
  }
  for (std::vector<double>* list : {&goal.centre, &goal.above, &goal.below}) {
    for (size_t i = 0; i < list->size(); ++i) (*list)[i] -= spec.OriginOf(goal.features[i]);
  }
  return goal;
}

// An explorer goes on through the goal, so a new episode begins once it has left.
void CutAtGoal(const Goal& goal, const Episode& episode, int hold, std::vector<Episode>& parts) {
  const int64_t width = std::ssize(episode.features) / (episode.steps + 1);
  const auto inside = [&](int t) { return goal.Contains(Rows(episode.features, width, t)); };
  for (int first = 0; first < episode.steps; first += hold) {
    if (inside(first)) continue;
    int end = first + 1;
    while (end < episode.steps && !inside(end)) ++end;
    Episode& part = parts.emplace_back(episode.Part(first, end - first));
    part.rewards.assign(part.steps, 0);
    part.rewards.back() = inside(end) ? 1 : 0;
    part.terminated = part.terminated || inside(end);
    first = (end - 1) / hold * hold;
  }
}

}  // namespace

absl::StatusOr<Task> Task::Find(const FinetuneConfig& config, const EnvSpec& spec,
                                const RewardServer& server) {
  Task task;
  task.horizon = config.horizon;
  const bool of_environment = std::ranges::count(spec.tasks, config.task) > 0;
  if (config.knows_reward() && of_environment) {
    return KeyError(config.entry()->key + ".name",
                    absl::StrCat("the environment already has a task ", Quoted(config.task)));
  }
  if (config.knows_reward() && config.entry()->reward.empty()) {
    ROAM_ASSIGN_OR_RETURN(task.goal, FindGoal(*config.entry(), spec));
  } else if (config.knows_reward()) {
    task.function = std::make_shared<RewardClient>(server, spec, /*task=*/true);
  } else if (of_environment) {
    task.of_environment = config.task;
    task.success = spec.success;
  } else {
    return UnknownTask(config, spec);
  }
  const absl::StatusOr<std::vector<int>> cmps = spec.FindCmps(config.cmps);
  if (!cmps.ok()) return KeyError("finetune.cmps", cmps.status().message());
  task.cmps = *cmps;
  if (const size_t slash = config.task.rfind('/');
      task.cmps.empty() && slash != std::string::npos) {
    task.cmps = spec.FindCmps({config.task.substr(0, slash)}).value_or(task.cmps);
  }
  return task;
}

void Task::ApplyTo(RolloutPlan& plan, int steps) const {
  plan.task = of_environment;
  plan.goal = goal;
  plan.cmps = cmps;
  plan.group_size = 1;
  plan.episode_steps = horizon;
  plan.horizon = steps + horizon - 1;
  if (function != nullptr) plan.next_observations = true;
}

absl::Status Task::Pay(Batch& batch) const {
  if (function == nullptr) return absl::OkStatus();
  ROAM_ASSIGN_OR_RETURN(batch.steps.rewards, function->Compute(batch));
  // Its states are no longer those that the episode had.
  for (const Segment& episode : batch.segments) {
    if (episode.ending != Ending::kDiverged) continue;
    std::ranges::fill(Rows(batch.steps.rewards, 1, episode.first_row, episode.steps), 0.0F);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Episode>> Task::Label(std::vector<Episode> episodes, int hold) const {
  if (goal) {
    std::vector<Episode> parts;
    for (const Episode& episode : episodes) CutAtGoal(*goal, episode, hold, parts);
    return parts;
  }
  Batch batch = BatchOf(episodes, {});
  ROAM_RETURN_IF_ERROR(Pay(batch));
  for (const Segment& segment : batch.segments) {
    const auto own = Rows(batch.steps.rewards, 1, segment.first_row, segment.steps);
    episodes[segment.trajectory].rewards.assign(own.begin(), own.end());
  }
  return episodes;
}

void ReturnScore::Add(const Trajectories& batch, const std::vector<Segment>& more) {
  for (const Segment& episode : more) {
    ++episodes;
    steps += episode.steps;
    bool succeeded =
        !success && episode.ending == Ending::kTerminated && batch.rewards[episode.last_row()] > 0;
    for (int64_t row = episode.first_row; row <= episode.last_row(); ++row) {
      if (success && batch.features[row * batch.feature_width + *success] > 0) succeeded = true;
    }
    if (succeeded) ++successes;
    for (const float reward : Rows(batch.rewards, 1, episode.first_row, episode.steps))
      total_reward += reward;
  }
}

}  // namespace roam
