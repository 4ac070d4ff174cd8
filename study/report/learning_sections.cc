#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "learner/entropy/risk.h"
#include "study/report/curves.h"
#include "study/report/measures.h"
#include "study/report/metrics_file.h"
#include "study/report/sections.h"
#include "study/report/summary.h"

namespace roam {
namespace {

constexpr const char* kNats = "entropy (nats)";
constexpr size_t kMostCmpsAtOnce = 12;
constexpr size_t kMostTasksAtOnce = 6;
constexpr size_t kMostMeasuresAtOnce = 3;
constexpr double kUsualAlpha = 0.2;

// One task is taken over its seeds, and several over the tasks. No chart if no run has the key.
void AddCurves(const std::vector<Series>& all, const std::vector<std::string>& tasks,
               const std::string& key, Chart chart, std::vector<Chart>& charts) {
  chart.x_label = "epoch";
  if (tasks.size() > 1) chart.unit = "task";
  for (const Series& series : all) {
    std::vector<RunList> units(tasks.size());
    for (size_t i = 0; i < tasks.size(); ++i) units[i] = RunsOf(series, tasks[i]);
    Trace trace = LearningCurve(series.name, tasks.size() > 1 ? units : EachAlone(units[0]), key);
    if (!trace.x.empty()) chart.traces.push_back(std::move(trace));
  }
  if (!chart.traces.empty()) charts.push_back(std::move(chart));
}

std::set<std::string> KeysBut(const std::vector<Series>& all, const std::set<std::string>& shown) {
  std::set<std::string> keys;
  for (const Series& series : all) {
    for (const RunRecord& run : series.runs) {
      for (const auto& [key, column] : run.metrics) keys.insert(key);
    }
  }
  std::erase_if(keys, [&](const std::string& key) {
    return shown.contains(key) || key.starts_with(kEntropyOfCmp) || key == "env_steps" ||
           key == "elapsed";
  });
  return keys;
}

bool IsRiskAverse(const Series& series) { return series.runs[0].config.risk_averse(); }

// A chart for each measure. Those beyond the first few go to the section's menu, as all do unless
// `shown`.
void AddEntropyCurves(const DomainRuns& domain, const std::string& key, const Chart& blank,
                      bool shown, Section& section) {
  for (size_t i = 0; i < domain.measures.size(); ++i) {
    Chart chart = blank;
    chart.title = WithMeasure(blank.title, domain.measures[i]);
    chart.x_label = "epoch";
    for (const Series& series : domain.pretraining) {
      // At α = 1 it is the mean again, which would flatter such a variant beside the others.
      if (key == "entropy_cvar" && !IsRiskAverse(series)) continue;
      Trace trace =
          LearningCurve(series.name, EachAlone(MeasuredBy(series, domain.measures[i])), key);
      if (!trace.x.empty()) chart.traces.push_back(std::move(trace));
    }
    if (chart.traces.empty()) continue;
    (shown && i < kMostMeasuresAtOnce ? section.charts : section.more).push_back(std::move(chart));
  }
}

// At α = 1 the VaR is just the highest group, so such a variant borrows the level of its rivals.
double LevelFor(const Series& series, const std::vector<Series>& all) {
  if (IsRiskAverse(series)) return series.runs[0].config.alpha;
  const auto rival = std::ranges::find_if(all, IsRiskAverse);
  return rival == all.end() ? kUsualAlpha : rival->runs[0].config.alpha;
}

Chart DistributionChart(const DomainRuns& domain, const std::string& measure) {
  Chart chart{.kind = Chart::Kind::kDistribution,
              .title = WithMeasure("Distribution of group entropies", measure),
              .x_label = kNats};
  for (const Series& series : domain.pretraining) {
    Trace trace{.name = series.name, .alpha = LevelFor(series, domain.pretraining)};
    const RunList runs = MeasuredBy(series, measure);
    const bool any_finished = std::ranges::any_of(runs, &RunRecord::finished);
    for (const RunRecord* run : runs) {
      if (any_finished && !run->finished()) continue;
      trace.groups.insert(trace.groups.end(), run->last_groups.begin(), run->last_groups.end());
    }
    if (trace.groups.empty()) continue;
    std::vector<double> entropies(trace.groups.size());
    std::ranges::transform(trace.groups, entropies.begin(), &GroupEntropy::entropy);
    const Tail tail = LowerTail(entropies, trace.alpha);
    trace.var = tail.var;
    trace.cvar = tail.cvar;
    chart.traces.push_back(std::move(trace));
  }
  return chart;
}

}  // namespace

Section PretrainingSection(const DomainRuns& domain) {
  Section section{.title = "Pre-training",
                  .about =
                      "Each epoch's training batch, before its update. Bands are 95% Student t "
                      "intervals over the seeds that reached the epoch."};
  const std::vector<Series>& all = domain.pretraining;
  if (domain.measures.size() > 1) {
    section.about +=
        " These runs do not all measure the same entropy, so each measure has its own charts. "
        "Evaluations compare them.";
  }
  AddCurves(all, {""}, "kl", {.title = "kl", .y_label = "kl"}, section.more);
  AddCurves(all, {""}, "coverage", {.title = "Coverage of all states so far", .y_label = "share"},
            section.charts);
  AddEntropyCurves(domain, "entropy_mean", {.title = "Mean entropy", .y_label = kNats},
                   /*shown=*/true, section);
  AddEntropyCurves(domain, "entropy_cvar",
                   {.title = "CVaR, at each variant's α below 1", .y_label = kNats}, /*shown=*/true,
                   section);
  for (const std::string& key : KeysBut(all, {"entropy_mean", "entropy_cvar", "kl", "coverage"})) {
    const Chart chart{.title = key, .y_label = key};
    if (key == "entropy_var" || key == "predicted_cvar") {
      AddEntropyCurves(domain, key, chart, /*shown=*/false, section);
    } else {
      AddCurves(all, {""}, key, chart, section.more);
    }
  }
  if (!all.empty()) section.tables = {ToText(PretrainingTable(domain))};
  return section;
}

Section CmpSection(const DomainRuns& domain) {
  Section section{.title = "Entropy per CMP",
                  .about = "The training batch's groups in each CMP, at the epochs that drew it."};
  if (domain.cmps.size() < 2) return section;
  if (domain.all_cmps > std::ssize(domain.cmps)) {
    absl::StrAppend(&section.about, " The page has ", domain.cmps.size(), " of the ",
                    domain.all_cmps, " CMPs, evenly spaced.");
  }
  for (const std::string& cmp : domain.cmps) {
    AddEntropyCurves(domain, kEntropyOfCmp + cmp, {.title = cmp, .y_label = kNats},
                     domain.cmps.size() <= kMostCmpsAtOnce, section);
  }
  return section;
}

Section DistributionSection(const DomainRuns& domain) {
  Section section{.title = "Group entropies",
                  .about =
                      "The last epoch's groups, pooled over the finished seeds; up to ten epochs "
                      "where one has few. "
                      "The upright line is the VaR, and the diamond the CVaR."};
  for (const std::string& measure : domain.measures) {
    Chart chart = DistributionChart(domain, measure);
    if (chart.traces.empty()) continue;
    (section.charts.size() < kMostMeasuresAtOnce ? section.charts : section.more)
        .push_back(std::move(chart));
  }
  return section;
}

Section FinetuningSection(const DomainRuns& domain) {
  Section section{.title = "Fine-tuning",
                  .about =
                      "Each epoch's training batch, by initialisation. Bands are 95% Student t "
                      "intervals: over seeds for one task, and for several over the tasks, "
                      "each averaged over its seeds."};
  const std::vector<Series>& all = domain.finetuning;
  const std::vector<TaskFamily> families = TaskFamilies(domain);
  const auto add_returns = [&](const std::string& name, const std::vector<std::string>& tasks,
                               std::vector<Chart>& charts) {
    AddCurves(all, tasks, "average_return", {.title = name, .y_label = "average return"}, charts);
  };
  size_t tasks = 0;
  for (const TaskFamily& family : families) {
    add_returns(family.name, family.tasks, section.charts);
    tasks += family.tasks.size();
  }
  for (const TaskFamily& family : families) {
    if (family.tasks.size() == 1) continue;
    for (const std::string& task : family.tasks) {
      add_returns(task, {task}, tasks > kMostTasksAtOnce ? section.more : section.charts);
    }
  }
  for (const std::string& key : KeysBut(all, {"average_return"})) {
    for (const TaskFamily& family : families) {
      AddCurves(all, family.tasks, key,
                {.title = absl::StrCat(key, ": ", family.name), .y_label = key}, section.more);
    }
  }
  if (!families.empty()) section.tables = {ToText(FinetuningTable(domain))};
  if (tasks > families.size()) {
    section.tables.push_back(ToText(TasksTable(domain)));
    section.tables.back().folded = true;
  }
  return section;
}

}  // namespace roam
