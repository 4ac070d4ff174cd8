#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/base/text.h"
#include "study/report/sections.h"
#include "study/report/statistics.h"

namespace roam {
namespace {

// The mean over the runs that have it.
std::string MeanBesideNoise(const Series& series, const std::string& actor, const std::string& key,
                            double factor) {
  std::vector<double> values;
  for (const RunRecord& run : series.runs) {
    const auto scores = run.beside_noise.find(actor);
    if (scores == run.beside_noise.end() || !scores->second.contains(key)) continue;
    values.push_back(factor * scores->second.at(key));
  }
  return values.empty() ? "-" : absl::StrFormat("%.4g", EstimateMean(values).mean);
}

}  // namespace

Section NoiseSection(const DomainRuns& domain) {
  Section section{.title = "Beside noise",
                  .about =
                      "Each final policy and two kinds of random actions, for equal steps from "
                      "the same starts: means over seeds."};
  TextTable table{.title = "At the end of training",
                  .rows = {{"variant", "acting", "entropy", "cells covered", "episode length",
                            "violations (%)", "verdict"}}};
  for (const Series& series : domain.pretraining) {
    const auto compared = [](const RunRecord& run) { return !run.beside_noise.empty(); };
    const int64_t runs = std::ranges::count_if(series.runs, compared);
    if (runs == 0) continue;
    const int64_t failures = runs - std::ranges::count(series.runs, true, &RunRecord::beats_noise);
    const std::string verdict = failures == 0 ? "better than noise"
                                              : absl::StrCat("no better than noise in ", failures,
                                                             " of ", Counted(runs, "run"));
    for (const std::string actor : {"policy", "uniform", "pink"}) {
      const bool own = actor == "policy";
      table.rows.push_back(
          {series.name, own ? actor : actor + " noise",
           MeanBesideNoise(series, actor, "entropy", 1), MeanBesideNoise(series, actor, "cells", 1),
           MeanBesideNoise(series, actor, "episode_length", 1),
           MeanBesideNoise(series, actor, "violation_share", 100), own ? verdict : ""});
    }
  }
  if (table.rows.size() > 1) section.tables = {std::move(table)};
  return section;
}

}  // namespace roam
