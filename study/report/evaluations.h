#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "study/report/statistics.h"
#include "study/report/study.h"

namespace roam {

// The evaluations of one name among a domain's runs.
struct EvaluationGroup {
  std::string name;
  std::set<int> horizons;
};

// In the order in which they first appear.
inline std::vector<EvaluationGroup> EvaluationGroups(const DomainRuns& domain) {
  std::vector<EvaluationGroup> groups;
  for (const Series& series : domain.pretraining) {
    for (const RunRecord& run : series.runs) {
      for (const EvaluationRecord& evaluation : run.evaluations) {
        auto group = std::ranges::find(groups, evaluation.name, &EvaluationGroup::name);
        if (group == groups.end()) group = groups.insert(group, {evaluation.name, {}});
        group->horizons.insert(evaluation.horizon);
      }
    }
  }
  return groups;
}

// One score of each run of the series that has the evaluation.
inline std::vector<double> Scores(const Series& series, const std::string& name, int horizon,
                                  const std::string& cmp, const std::string& key) {
  std::vector<double> scores;
  for (const RunRecord& run : series.runs) {
    const auto found = std::ranges::find_if(run.evaluations, [&](const EvaluationRecord& one) {
      return one.name == name && one.horizon == horizon;
    });
    if (found != run.evaluations.end()) scores.push_back(found->Score(cmp, key));
  }
  return scores;
}

}  // namespace roam
