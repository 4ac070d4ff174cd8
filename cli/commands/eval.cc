#include <iostream>

#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "actor/embedded_source.h"
#include "cli/commands/commands.h"
#include "cli/envs/opened_run.h"
#include "cli/output.h"
#include "core/base/json.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"
#include "learner/training/evaluation.h"

namespace roam {
namespace {

constexpr int kMostPythonServers = 10;

const std::string& EstimatorName(const EnvSpec& spec) {
  return EstimatorNames()[static_cast<size_t>(spec.evaluation.estimator)];
}

void PrintJson(const EnvSpec& spec, const std::vector<CmpScore>& scores) {
  const auto or_null = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  Json envs;
  for (size_t cmp = 0; cmp < scores.size(); ++cmp) {
    const CmpScore& score = scores[cmp];
    envs[spec.cmps[cmp].name] = {
        {"entropy", score.entropy},
        {"stderr", or_null(score.standard_error)},
        {"discrete_entropy", or_null(score.discrete_entropy)},
        {"pooled_discrete_entropy", or_null(score.pooled_discrete_entropy)},
        {"diverged_steps", score.diverged}};
  }
  std::cout << Json{{"envs", envs},
                    {"episodes", scores[0].episodes},
                    {"group_size", spec.evaluation.group_size},
                    {"horizon", spec.evaluation.horizon},
                    {"k", spec.evaluation.k},
                    {"estimator", EstimatorName(spec)}}
            << '\n';
}

void PrintTable(const EnvSpec& spec, const std::vector<CmpScore>& scores) {
  const auto cell = [](std::optional<double> value) {
    return value ? absl::StrFormat("% .3f", *value) : " -";
  };
  std::vector<TextRow> rows = {{"CMP", "entropy", "stderr", "discretised", "pooled"}};
  for (size_t cmp = 0; cmp < scores.size(); ++cmp) {
    const CmpScore& score = scores[cmp];
    rows.push_back({spec.cmps[cmp].name, cell(score.entropy), cell(score.standard_error),
                    cell(score.discrete_entropy), cell(score.pooled_discrete_entropy)});
  }
  std::cout << FormatColumns(rows);
}

}  // namespace

absl::Status Run(const EvalCommand& command, const std::stop_token& stop) {
  ThreadPool pool(command.threads.value_or(UsableCores()));
  ROAM_ASSIGN_OR_RETURN(
      const OpenedRun run,
      OpenedRun::Open(command.run, command.envs,
                      {.pool = &pool, .streams = kMostPythonServers, .stop = stop}));
  EmbeddedSource source(*run.access.envs, run.config.env_settings, pool);
  ROAM_ASSIGN_OR_RETURN(const EnvSpec spec, source.Describe(stop));

  const EvaluationSpec& settings = spec.evaluation;
  const EvaluationJob job{.spec = spec,
                          .policy = run.policy,
                          .source = source,
                          .pool = pool,
                          .episodes = command.episodes.value_or(settings.episodes),
                          .seed = static_cast<uint64_t>(command.seed.value_or(run.config.seed)),
                          .run_seed = static_cast<uint64_t>(run.config.seed)};
  std::vector<CmpScore> scores(spec.cmps.size());
  for (int cmp = 0; cmp < std::ssize(scores); ++cmp) {
    ROAM_ASSIGN_OR_RETURN(scores[cmp], Evaluate(job, cmp, stop));
    if (scores[cmp].diverged == 0) continue;
    Warn("in CMP ", Quoted(spec.cmps[cmp].name), ", a simulation diverged ",
         Counted(scores[cmp].diverged, "time"), ". Such episodes count as standing still");
  }
  Log(scores[0].episodes, " episodes of ", settings.horizon, " steps per CMP, in groups of ",
      settings.group_size, ", by ", EstimatorName(spec),
      settings.estimator == Estimator::kCounts ? "" : absl::StrCat(" with k = ", settings.k),
      "; entropies in nats");
  (command.json ? PrintJson : PrintTable)(spec, scores);
  return absl::OkStatus();
}

}  // namespace roam
