#include <map>
#include <utility>

#include "core/base/config/key_error.h"
#include "core/base/text.h"
#include "learner/agents/task.h"
#include "learner/meta/meta_agent.h"
#include "learner/rewards/task_reward.h"

namespace roam {
namespace {

constexpr const char* kTasksKey = "algorithm.maml.tasks";

// Without names, all that the environment has and the config's goals.
absl::StatusOr<std::vector<Task>> FindMetaTasks(std::vector<std::string> names,
                                                const Setup& setup) {
  FinetuneConfig config = setup.config.finetune;
  config.horizon = setup.config.rollout.horizon;
  if (names.empty()) {
    names = setup.spec.tasks;
    for (const TaskEntry& entry : config.tasks) {
      if (!entry.features.empty()) names.push_back(entry.name);
    }
  }
  if (names.empty()) {
    return KeyError(kTasksKey,
                    "this environment has no tasks; define goals under 'tasks', or use maml-diayn");
  }
  std::vector<Task> tasks;
  for (const std::string& name : names) {
    config.task = name;
    const TaskEntry* entry = config.entry();
    if (entry != nullptr && !entry->reward.empty()) {
      return KeyError(kTasksKey, Quoted(name) + " is a reward in Python, which MAML cannot use");
    }
    config.cmps = entry != nullptr ? entry->cmps : std::vector<std::string>();
    absl::StatusOr<Task> task = Task::Find(config, setup.spec);
    if (BlamedKey(task.status()) == "finetune.task") {
      return KeyError(kTasksKey,
                      "unknown task " + Quoted(name) + "; roam list shows the built-in ones");
    }
    ROAM_ASSIGN_OR_RETURN(tasks.emplace_back(), std::move(task));
  }
  return tasks;
}

// The tasks of a CMP share its weight, so that the class is met as often as pre-training meets it.
std::vector<double> WeightsOf(const std::vector<Task>& tasks, const EnvSpec& spec) {
  std::map<std::vector<int>, int> sharing;
  for (const Task& task : tasks) ++sharing[task.cmps];
  std::vector<double> weights;
  for (const Task& task : tasks) {
    double weight = 0;
    for (const int cmp : task.cmps.empty() ? SpreadOfCmps(spec, kMaxCmps) : task.cmps) {
      weight += spec.cmps[cmp].weight;
    }
    weights.push_back(weight / sharing[task.cmps]);
  }
  return weights;
}

// MAML+R of the thesis, which is told the rewards that it will be tested on.
class Maml final : public MetaAgent {
 public:
  Maml(Setup setup, const Options& options, const std::vector<std::string>& names)
      : MetaAgent(std::move(setup), options, TaskRewardRecipe()),
        tasks_(*FindMetaTasks(names, this->setup())),
        weights_(WeightsOf(tasks_, this->setup().spec)) {}

  std::string Summary() const override { return "MAML on " + Counted(std::ssize(tasks_), "task"); }

 private:
  DrawnTask DrawTask(Rng& rng) const override {
    const Task& task = tasks_[rng.Weighted(weights_)];
    return {.apply = [&task](RolloutPlan& plan) { task.ApplyTo(plan, 1); },
            .make_batch =
                [](const RolloutPlan& plan, Trajectories steps) {
                  const std::vector<Segment> episodes = WholeEpisodes(plan, steps);
                  return Batch{.plan = plan, .steps = std::move(steps), .segments = episodes};
                }};
  }

  void ReportReturns(double before, double after, UpdateReport& report) const override {
    report.Set("return_before", before);
    report.Set("return_after", after);
    if (after != 0) return;
    report.warnings["unrewarded"] =
        "no adapted policy earned a reward, so MAML had nothing to learn from. If that goes on, "
        "give it more episodes or nearer goals";
  }

  std::vector<Task> tasks_;
  std::vector<double> weights_;
};

}  // namespace

AgentRecipe ReadMaml(Settings settings) {
  const auto options = MetaAgent::Options::Read(settings);
  const std::vector<std::string> names = settings.Section("maml").Texts("tasks", {});
  const auto check = [=](const Setup& setup, RamEstimate& ram) -> absl::Status {
    ROAM_ASSIGN_OR_RETURN(const std::vector<Task> tasks, FindMetaTasks(names, setup));
    if (std::ranges::max(WeightsOf(tasks, setup.spec)) == 0) {
      return KeyError(kTasksKey, "expected a task in a CMP whose weight is not 0");
    }
    return options.Check(setup, ram);
  };
  return {
      .defaults = MetaAgent::Defaults(),
      .batches_in = [=](const RunConfig&, int) { return options.BatchesPerEpoch(); },
      .check = check,
      .make =
          [=](Setup setup) { return std::make_unique<Maml>(std::move(setup), options, names); }};
}

}  // namespace roam
