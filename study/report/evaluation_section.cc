#include <algorithm>

#include "absl/strings/str_cat.h"
#include "study/report/evaluations.h"
#include "study/report/sections.h"
#include "study/report/summary.h"

namespace roam {
namespace {

constexpr size_t kMostCmpsCharted = 2;
constexpr size_t kMostRowsUnfolded = 25;

struct Measure {
  std::string key;
  std::string label;
};

struct Bar {
  std::string label;
  std::string cmp;
  std::string key;
};

// CVaRs at different levels do not belong side by side.
bool ShareAlpha(const DomainRuns& domain) {
  return std::ranges::all_of(domain.pretraining, [&](const Series& series) {
    const ConfigRecord& config = series.runs[0].config;
    return config.risk_averse() && config.alpha == domain.pretraining[0].runs[0].config.alpha;
  });
}

void AddBars(const DomainRuns& domain, const EvaluationGroup& group, const Measure& measure,
             std::vector<Chart>& charts) {
  const int horizon = *group.horizons.begin();
  std::vector<Bar> bars;
  if (domain.cmps.size() > 1 && measure.key == "entropy") {
    bars = {{"class mean", kWholeClass, "entropy"}};
    if (ShareAlpha(domain)) bars.push_back({"class CVaR", kWholeClass, "cvar"});
  }
  for (const std::string& cmp : domain.cmps) bars.push_back({cmp, cmp, measure.key});
  const auto estimate = [&](const Series& series, const Bar& bar) {
    return EstimateMean(Scores(series, group.name, horizon, bar.cmp, bar.key));
  };
  std::erase_if(bars, [&](const Bar& bar) {
    return std::ranges::none_of(domain.pretraining,
                                [&](const Series& one) { return estimate(one, bar).count > 0; });
  });

  Chart chart{.kind = Chart::Kind::kBars,
              .title = absl::StrCat(group.name, ": ", measure.label, ", ", horizon, " steps"),
              .y_label = measure.label + " (nats)"};
  for (const Bar& bar : bars) chart.categories.push_back(bar.label);
  for (const Series& series : domain.pretraining) {
    Trace trace{.name = series.name};
    for (const Bar& bar : bars) trace.y.push_back(estimate(series, bar));
    if (std::ranges::any_of(trace.y, &Estimate::count)) chart.traces.push_back(std::move(trace));
  }
  if (!chart.traces.empty()) charts.push_back(std::move(chart));
}

void AddHorizonCurves(const DomainRuns& domain, const EvaluationGroup& group,
                      const Measure& measure, const std::string& cmp, std::vector<Chart>& charts) {
  Chart chart{.title = absl::StrCat(group.name, ": ", measure.label),
              .x_label = "test horizon (steps)",
              .y_label = measure.label + " (nats)"};
  if (domain.cmps.size() > 1) absl::StrAppend(&chart.title, ", ", cmp.empty() ? "class mean" : cmp);
  for (const Series& series : domain.pretraining) {
    Trace trace{.name = series.name};
    for (const int horizon : group.horizons) {
      const Estimate estimate = EstimateMean(Scores(series, group.name, horizon, cmp, measure.key));
      if (estimate.count == 0) continue;
      trace.x.push_back(horizon);
      trace.y.push_back(estimate);
    }
    if (!trace.x.empty()) chart.traces.push_back(std::move(trace));
  }
  if (!chart.traces.empty()) charts.push_back(std::move(chart));
}

}  // namespace

Section EvaluationSection(const DomainRuns& domain) {
  const Measure entropy{"entropy", "entropy"};
  const Measure discretised{"discrete_entropy", "discretised entropy"};
  const Measure last_step{"last_step_entropy", "last-step entropy"};
  Section section{.title = "Evaluation",
                  .about =
                      "The final policies on fresh episodes, with 95% Student t intervals over "
                      "seeds."};
  const std::vector<EvaluationGroup> groups = EvaluationGroups(domain);
  for (const EvaluationGroup& group : groups) {
    if (group.horizons.size() == 1) {
      AddBars(domain, group, entropy, section.charts);
      AddBars(domain, group, discretised, section.charts);
      continue;
    }
    std::vector<Chart>& charts =
        domain.cmps.size() > kMostCmpsCharted ? section.more : section.charts;
    for (const std::string& cmp : domain.cmps) {
      AddHorizonCurves(domain, group, last_step, cmp, charts);
      AddHorizonCurves(domain, group, entropy, cmp, charts);
      AddHorizonCurves(domain, group, discretised, cmp, section.more);
    }
    if (domain.cmps.size() > 1)
      AddHorizonCurves(domain, group, entropy, kWholeClass, section.charts);
  }
  if (groups.empty()) return section;
  section.tables = {ToText(EvaluationTable(domain))};
  section.tables[0].folded = section.tables[0].rows.size() > kMostRowsUnfolded;
  return section;
}

}  // namespace roam
