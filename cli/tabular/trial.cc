#include "tabular/trial/trial.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <nlohmann/json.hpp>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "cli/tabular/actions.h"
#include "cli/tabular/trial_output.h"
#include "core/base/formats/table.h"
#include "core/base/mdp/mdp_files.h"
#include "core/base/mdp/mdp_json.h"
#include "core/base/status.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"
#include "tabular/trial/sampled.h"

namespace roam::tabular {
namespace {

// Unasked, more trials are compared while they take about a second.
constexpr int kMostUsualTrials = 16;
constexpr double kQuickNodes = 500'000;
// A Markov policy is cheap to sample beside the tree search.
constexpr int kEpisodesPerSearchEpisode = 100;

// Decimals or fractions.
absl::StatusOr<Vector> ReadNumbers(std::string_view flag, const std::vector<std::string>& words) {
  Vector numbers;
  for (const std::string& word : words) {
    const std::vector<std::string_view> parts = absl::StrSplit(word, absl::MaxSplits('/', 1));
    double above = 0;
    double below = 1;
    if (!absl::SimpleAtod(parts[0], &above) ||
        (parts.size() > 1 && !absl::SimpleAtod(parts[1], &below)) ||
        !std::isfinite(above / below)) {
      return BadInput(flag, ": entry ", numbers.size(), " is ", Quoted(word),
                      "; expected a number");
    }
    numbers.push_back(above / below);
  }
  return numbers;
}

absl::StatusOr<TrialTask> ReadTask(const TabularCommand::Trial& flags, TrialTask task) {
  task.length = flags.length.value_or(task.length);
  task.alpha = flags.alpha.value_or(task.alpha);
  if (!flags.target.empty()) {
    ROAM_ASSIGN_OR_RETURN(task.target, ReadNumbers("--target", flags.target));
    task.goal = TrialGoal::kKl;
  }
  if (!flags.rewards.empty()) {
    ROAM_ASSIGN_OR_RETURN(task.rewards, ReadNumbers("--rewards", flags.rewards));
    task.goal = TrialGoal::kCvar;
  }
  if (!flags.objective.empty()) {
    ROAM_ASSIGN_OR_RETURN(const int goal, Pick("--objective", flags.objective, GoalNames()));
    task.goal = static_cast<TrialGoal>(goal);
  }
  if (!flags.target.empty() && task.goal != TrialGoal::kKl) {
    return BadInput("--target is for --objective kl");
  }
  if ((!flags.rewards.empty() || flags.alpha) && task.goal != TrialGoal::kCvar) {
    return BadInput("--rewards and --alpha are for --objective cvar");
  }
  return task;
}

absl::StatusOr<Policy> ParsePolicy(std::string_view text, const FiniteMdp& mdp) {
  ROAM_ASSIGN_OR_RETURN(const Json root, ParseJson(text));
  const Json& rows = root.contains("policy") ? root["policy"] : root;
  if (!rows.is_array() || std::ssize(rows) != mdp.states()) {
    return BadInput("expected a 'policy' with a row for each of the ", mdp.states(), " states");
  }
  Policy policy{.actions = mdp.actions(), .probabilities = {}};
  for (int state = 0; state < mdp.states(); ++state) {
    const std::string place = absl::StrCat("policy[", state, "]");
    ROAM_ASSIGN_OR_RETURN(Vector row, ReadNumberList(rows[state], mdp.actions(), place, "action"));
    ROAM_RETURN_IF_ERROR(InContext(place, NormaliseDistribution(row, mdp.actions())));
    policy.probabilities.insert(policy.probabilities.end(), row.begin(), row.end());
  }
  return policy;
}

absl::StatusOr<std::optional<Policy>> ReadPolicy(const std::string& file, const FiniteMdp& mdp) {
  if (file.empty()) return std::nullopt;
  ROAM_ASSIGN_OR_RETURN(const std::string text, ReadDataFile(file));
  absl::StatusOr<Policy> policy = ParsePolicy(text, mdp);
  ROAM_RETURN_IF_ERROR(InContext(file, policy.status()));
  return *std::move(policy);
}

struct Job {
  Trials trials;
  bool exact = false;
};

// Sizes everything up before any work, so that a refusal comes at once.
absl::StatusOr<std::vector<Job>> PlanJobs(const TabularCommand::Trial& flags, const FiniteMdp& mdp,
                                          const TrialTask& task) {
  ROAM_RETURN_IF_ERROR(Pick("--method", flags.method, {"exact", "mcts", "auto"}).status());
  const auto limit = static_cast<double>(flags.max_nodes);
  std::set<int> counts(flags.trials.begin(), flags.trials.end());
  counts.insert(1);
  std::vector<Job> jobs;
  for (const int count : counts) {
    ROAM_ASSIGN_OR_RETURN(Trials trials, Trials::Make(mdp, task, count));
    const double nodes = flags.method == "mcts" ? HUGE_VAL : NodesAtMost(trials);
    if (nodes > limit && flags.method == "exact") {
      return BadInput("the exact method is too large: for ", Counted(count, "trial"), " of ",
                      task.length, " states it may need ",
                      nodes < kCountlessNodes ? "up to" : "over", absl::StrFormat(" %.3g", nodes),
                      " pairs of a state and visit counts, and the limit is ", flags.max_nodes,
                      ". Use --method mcts or a shorter --length, or raise --max-nodes");
    }
    jobs.push_back({.trials = std::move(trials), .exact = nodes <= limit});
  }
  for (int count = 2; flags.trials.empty() && jobs[0].exact && count <= kMostUsualTrials;
       count *= 2) {
    absl::StatusOr<Trials> trials = Trials::Make(mdp, task, count);
    if (!trials.ok() || NodesAtMost(*trials) > std::min(kQuickNodes, limit)) break;
    jobs.push_back({.trials = *std::move(trials), .exact = true});
  }
  return jobs;
}

absl::StatusOr<TrialComparison> Compare(const Job& job, const Policy& infinite,
                                        const std::optional<Policy>& given,
                                        SamplingOptions sampling) {
  TrialComparison comparison{.trials = job.trials.count()};
  if (job.exact) {
    ROAM_ASSIGN_OR_RETURN(const HistoryGraph graph, HistoryGraph::Build(job.trials, sampling.stop));
    comparison.nodes = graph.nodes();
    comparison.best = SolveExactly(graph);
    if (comparison.trials == 1) comparison.markov = SearchMarkovPolicies(graph);
    comparison.infinite = EvaluateExactly(graph, infinite);
    if (given) comparison.given = EvaluateExactly(graph, *given);
    return comparison;
  }
  ROAM_ASSIGN_OR_RETURN(comparison.best.performance, SampleTreeSearch(job.trials, sampling));
  sampling.episodes *= kEpisodesPerSearchEpisode;
  ROAM_ASSIGN_OR_RETURN(comparison.infinite, SamplePolicy(job.trials, infinite, sampling));
  if (given) {
    ROAM_ASSIGN_OR_RETURN(comparison.given, SamplePolicy(job.trials, *given, sampling));
  }
  return comparison;
}

Json SettingsOf(const TabularCommand& command, const std::vector<Job>& jobs,
                const std::optional<Policy>& given) {
  Json settings = {{"mdp", MdpLabel(command)}, {"mdp_hash", MdpHash(jobs[0].trials.mdp())}};
  settings.update(TaskToJson(jobs[0].trials.task()));
  for (const Job& job : jobs) {
    settings["trials"].push_back(job.trials.count());
    settings["methods"].push_back(job.exact ? "exact" : "mcts");
  }
  settings.update({{"episodes", command.trial.episodes},
                   {"simulations", command.trial.simulations},
                   {"seed", command.seed},
                   {"policy", given ? ToJson(*given) : Json()}});
  return settings;
}

}  // namespace

absl::Status RunTrial(const TabularCommand& command, const DescribedMdp& described,
                      const std::stop_token& stop) {
  const TabularCommand::Trial& flags = command.trial;
  ROAM_ASSIGN_OR_RETURN(const TrialTask task, ReadTask(flags, described.trial));
  ROAM_ASSIGN_OR_RETURN(const std::optional<Policy> given, ReadPolicy(flags.policy, described.mdp));
  ROAM_ASSIGN_OR_RETURN(const std::vector<Job> jobs, PlanJobs(flags, described.mdp, task));
  const Json settings = SettingsOf(command, jobs, given);
  if (!command.out.empty()) ROAM_RETURN_IF_ERROR(CheckCurvesFolder(command.out, settings));

  ROAM_ASSIGN_OR_RETURN(Policy infinite, jobs[0].trials.InfiniteTrialsPolicy(stop));
  TrialResults results{.single = jobs[0].trials, .infinite_policy = std::move(infinite)};
  ThreadPool pool(command.threads.value_or(UsableCores()));
  const SamplingOptions sampling{.episodes = flags.episodes,
                                 .simulations = flags.simulations,
                                 .seed = static_cast<uint64_t>(command.seed),
                                 .pool = &pool,
                                 .stop = stop};
  for (const Job& job : jobs) {
    ROAM_ASSIGN_OR_RETURN(results.comparisons.emplace_back(),
                          Compare(job, results.infinite_policy, given, sampling));
  }
  if (!command.out.empty()) {
    ROAM_RETURN_IF_ERROR(
        WriteCurves(command.out, "trial-" + MdpLabel(command), settings, ChartsOf(results)));
  }
  (command.json ? PrintJson : PrintText)(results);
  return absl::OkStatus();
}

}  // namespace roam::tabular
