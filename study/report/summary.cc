#include "study/report/summary.h"

#include <algorithm>
#include <cmath>

#include "study/report/evaluations.h"
#include "study/report/grouping.h"

namespace roam {
namespace {

using Samples = std::vector<std::vector<double>>;

RunList Finished(RunList runs) {
  std::erase_if(runs, [](const RunRecord* run) { return !run->finished(); });
  return runs;
}

double Last(const RunRecord& run, const std::string& key) { return run.At(key, run.epochs_done()); }

// From a row of values for each unit, to a column for each quantity.
void Append(const std::vector<double>& values, Samples& samples) {
  for (size_t i = 0; i < values.size(); ++i) samples[i].push_back(values[i]);
}

std::vector<SummaryTable::Column> ReturnColumns() {
  return {{"first_return", "first return"},
          {"final_return", "final return"},
          {"mean_return", "mean over epochs"},
          {"final_success_rate", "final success"},
          {"score", "score"},
          {"score_worst", "worst CMP"},
          {"held_out_score", "held out"},
          {"held_out_score_worst", "worst held out"},
          {"epochs", ""},
          {"env_steps", ""},
          {"seconds", ""}};
}

Samples Returns(const RunList& runs) {
  Samples samples(ReturnColumns().size());
  for (const RunRecord* run : runs) {
    const auto returns = run->metrics.find("average_return");
    Append(
        {run->At("average_return", 1), Last(*run, "average_return"),
         returns == run->metrics.end() ? kMissing : EstimateMean(returns->second).mean,
         Last(*run, "success_rate"), Last(*run, "score"), Last(*run, "score_worst"),
         Last(*run, "held_out_score"), Last(*run, "held_out_score_worst"),
         static_cast<double>(run->epochs_done()), Last(*run, "env_steps"), Last(*run, "elapsed")},
        samples);
  }
  return samples;
}

// Each run's closing score, or its last batch's return without one.
std::vector<double> Results(const RunList& runs) {
  std::vector<double> results;
  for (const RunRecord* run : runs) {
    const double score = Last(*run, "score");
    results.push_back(std::isnan(score) ? Last(*run, "average_return") : score);
  }
  return results;
}

SummaryTable::Row Pool(const Series& series, const TaskFamily& family) {
  Samples pooled(ReturnColumns().size());
  Samples results;
  int runs = 0;
  for (const std::string& task : family.tasks) {
    const RunList finished = Finished(RunsOf(series, task));
    if (finished.empty()) continue;
    runs += static_cast<int>(finished.size());
    results.push_back(Results(finished));
    const Samples of_task = Returns(finished);
    for (size_t i = 0; i < pooled.size(); ++i) pooled[i].push_back(EstimateMean(of_task[i]).mean);
    if (family.tasks.size() == 1) pooled = of_task;
  }
  const int count = static_cast<int>(pooled[0].size());
  return {.labels = {series.name, family.name, runs, family.tasks.size() == 1 ? "seeds" : "tasks",
                     count},
          .samples = std::move(pooled),
          .iqm = InterquartileMean::Of(results)};
}

void AddScores(const Series& series, const std::string& name, int horizon, const std::string& cmp,
               SummaryTable& table) {
  Samples samples;
  for (const SummaryTable::Column& column : table.columns) {
    samples.push_back(Scores(series, name, horizon, cmp, column.key));
  }
  const int seeds = EstimateMean(samples[0]).count;
  if (seeds == 0) return;
  table.rows.push_back(
      {.labels = {series.name, name, horizon, cmp.empty() ? "(class)" : cmp, seeds},
       .samples = std::move(samples)});
}

}  // namespace

SummaryTable PretrainingTable(const DomainRuns& domain) {
  SummaryTable table{.title = "The last training batch of finished runs",
                     .labels = {"variant", "seeds"},
                     .columns = {{"epochs", "epochs", 0, false},
                                 {"env_steps", "steps", 0, false},
                                 {"seconds", "seconds", 0, false},
                                 {"entropy_mean", "mean entropy"},
                                 {"entropy_cvar", "CVaR"},
                                 {"coverage", "coverage"}}};
  const bool several_measures = domain.measures.size() > 1;
  if (several_measures) table.labels.emplace_back("measure");
  for (const std::string& measure : domain.measures) {
    for (const Series& series : domain.pretraining) {
      if (MeasuredBy(series, measure).empty()) continue;
      const RunList runs = Finished(MeasuredBy(series, measure));
      Samples samples(table.columns.size());
      for (const RunRecord* run : runs) {
        Append({static_cast<double>(run->epochs_done()), Last(*run, "env_steps"),
                Last(*run, "elapsed"), Last(*run, "entropy_mean"),
                run->config.risk_averse() ? Last(*run, "entropy_cvar") : kMissing,
                Last(*run, "coverage")},
               samples);
      }
      table.rows.push_back({.labels = {series.name, static_cast<int>(runs.size())},
                            .samples = samples,
                            .iqm = InterquartileMean::Of({samples.back()})});
      if (several_measures) table.rows.back().labels.emplace_back(measure);
    }
  }
  return table;
}

SummaryTable EvaluationTable(const DomainRuns& domain) {
  SummaryTable table{.title = "Evaluations, in nats",
                     .labels = {"variant", "evaluation", "horizon", "cmp", "seeds"},
                     .columns = {{"entropy", "entropy"},
                                 {"discrete_entropy", "discretised"},
                                 {"pooled_discrete_entropy", "pooled"},
                                 {"last_step_entropy", "last step"},
                                 {"coincident_share", "coincident"},
                                 {"cvar", "CVaR"},
                                 {"var", ""},
                                 {"alpha", "at alpha", 2, false},
                                 {"stderr", ""}}};
  std::vector<std::string> cmps = domain.cmps;
  if (cmps.size() > 1) cmps.emplace_back(kWholeClass);
  for (const EvaluationGroup& group : EvaluationGroups(domain)) {
    for (const Series& series : domain.pretraining) {
      for (const int horizon : group.horizons) {
        for (const std::string& cmp : cmps) AddScores(series, group.name, horizon, cmp, table);
      }
    }
  }
  return table;
}

SummaryTable FinetuningTable(const DomainRuns& domain) {
  SummaryTable table{.title = "Average return of finished fine-tuning runs",
                     .labels = {"variant", "tasks", "runs", "over", "count"},
                     .columns = ReturnColumns()};
  for (const TaskFamily& family : TaskFamilies(domain)) {
    for (const Series& series : domain.finetuning) {
      const auto has_task = [&](const std::string& task) { return !RunsOf(series, task).empty(); };
      if (std::ranges::any_of(family.tasks, has_task)) table.rows.push_back(Pool(series, family));
    }
  }
  return table;
}

SummaryTable TasksTable(const DomainRuns& domain) {
  SummaryTable table{.title = "The same for each task",
                     .labels = {"variant", "task", "seeds"},
                     .columns = ReturnColumns()};
  for (const TaskFamily& family : TaskFamilies(domain)) {
    for (const std::string& task : family.tasks) {
      for (const Series& series : domain.finetuning) {
        const RunList runs = Finished(RunsOf(series, task));
        if (runs.empty()) continue;
        table.rows.push_back({.labels = {series.name, task, static_cast<int>(runs.size())},
                              .samples = Returns(runs),
                              .iqm = InterquartileMean::Of({Results(runs)})});
      }
    }
  }
  return table;
}

}  // namespace roam
