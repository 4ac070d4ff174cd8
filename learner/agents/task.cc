#include "learner/agents/task.h"

#include <algorithm>

#include "core/base/config/key_error.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

absl::Status UnknownTask(const FinetuneConfig& config, const EnvSpec& spec) {
  std::vector<std::string> known;
  for (const TaskEntry& entry : config.tasks) {
    if (!entry.features.empty()) known.push_back(entry.name);
  }
  known.insert(known.end(), spec.tasks.begin(), spec.tasks.end());
  return KeyError(
      "finetune.task",
      absl::StrCat("unknown task ", Quoted(config.task), "; ",
                   known.empty() ? "this environment has none, so define a goal under 'tasks'"
                                 : Suggestion(config.task, known)));
}

absl::StatusOr<Goal> FindGoal(const TaskEntry& entry, const EnvSpec& spec) {
  if (std::ranges::count(spec.tasks, entry.name) > 0) {
    return KeyError(entry.key + ".name",
                    absl::StrCat("the environment already has a task ", Quoted(entry.name)));
  }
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

}  // namespace

absl::StatusOr<Task> Task::Find(const FinetuneConfig& config, const EnvSpec& spec) {
  Task task;
  task.horizon = config.horizon;
  if (const TaskEntry* entry = config.entry(); entry != nullptr && !entry->features.empty()) {
    ROAM_ASSIGN_OR_RETURN(task.goal, FindGoal(*entry, spec));
  } else if (std::ranges::count(spec.tasks, config.task) > 0) {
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
