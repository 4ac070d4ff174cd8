#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "study/report/curves_folder.h"
#include "study/report/run_record.h"

namespace roam {

// Something that the reader should know of a folder.
struct Note {
  std::string folder;
  std::string text;
};

// Runs that differ only in seed and, if they fine-tune, in task.
struct Series {
  std::string name;
  FlatSettings settings;  // Those of the run that they were fine-tuned from lie under "init".
  std::vector<RunRecord> runs;
};

// The runs in one environment, which can share charts.
struct DomainRuns {
  std::string name;
  std::vector<std::string> cmps;
  int all_cmps = 0;  // More than `cmps` if the class is large.
  std::vector<Series> pretraining;
  std::vector<Series> finetuning;
  std::vector<std::string> measures = {};  // The distinct `measure_name`s of its pre-training runs.
};

// All that one report is about.
struct Study {
  std::string title;
  std::vector<DomainRuns> domains;
  std::vector<CurvesRecord> curves;
  std::vector<Note> notes;

  bool empty() const { return domains.empty() && curves.empty(); }
};

// Reads run, sweep and curves folders, and searches any others for those. InvalidArgument only if a
// path does not exist: what is damaged or unfinished becomes a note.
absl::StatusOr<Study> ReadStudy(const std::vector<std::filesystem::path>& paths);

// The first few, as warnings.
void LogNotes(const Study& study);

}  // namespace roam
