#pragma once

#include <string>
#include <vector>

#include "study/report/study.h"

namespace roam {

// Sorts runs into domains and series, in the order of their first run, and names those. A second
// copy of a run is left out, with a note.
std::vector<DomainRuns> GroupRuns(std::vector<RunRecord> runs, std::vector<Note>& notes);

using RunList = std::vector<const RunRecord*>;

// Those of a task; by default, those that pre-train.
RunList RunsOf(const Series& series, const std::string& task = "");

// Those that pre-train with one of DomainRuns::measures.
RunList MeasuredBy(const Series& series, const std::string& measure);

// Tasks whose results are pooled: gwn/goal-0 with gwn/goal-1, but not with gws/goal-0.
struct TaskFamily {
  std::string name;  // "gwn/*", or the task's if it is alone.
  std::vector<std::string> tasks;
};
std::vector<TaskFamily> TaskFamilies(const DomainRuns& domain);

}  // namespace roam
