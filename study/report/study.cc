#include "study/report/study.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/text.h"
#include "study/report/grouping.h"
#include "study/report/sweep_records.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestSearch = 8;
constexpr size_t kMostNotesLogged = 10;
constexpr size_t kMostNamesInTitle = 3;

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// A project's folder may have a config.yaml of its own.
bool IsRun(const fs::path& folder) {
  return Exists(folder / "metrics.jsonl") || Exists(folder / "spec.json") ||
         Exists(folder / "policy.safetensors");
}

class Gatherer {
 public:
  // False if there is nothing of roam's there.
  bool Search(const fs::path& folder, int depth) {
    if (Exists(folder / kManifestFile) && (!IsNew(folder) || AddSweep(folder))) return true;
    if (IsRun(folder)) {
      if (IsNew(folder)) AddRun({.variant = "", .folder = folder});
      return true;
    }
    if (Exists(folder / kCurvesFile)) {
      if (IsNew(folder)) AddCurves(folder);
      return true;
    }
    bool found = false;
    for (const fs::path& entry : SortedEntries(folder)) {
      std::error_code ignored;
      if (depth == kDeepestSearch || entry.filename().string().starts_with('.')) continue;
      if (fs::is_directory(entry, ignored)) found |= Search(entry, depth + 1);
    }
    return found;
  }

  void AddNote(const fs::path& folder, std::string_view text) {
    study_.notes.push_back({.folder = folder, .text = std::string(text)});
  }

  Study Finish() && {
    study_.domains = GroupRuns(std::move(runs_), study_.notes);
    study_.title = absl::StrJoin(
        names_.begin(), names_.begin() + std::min<int64_t>(std::ssize(names_), kMostNamesInTitle),
        ", ");
    if (names_.size() > kMostNamesInTitle) {
      absl::StrAppend(&study_.title, " and ", names_.size() - kMostNamesInTitle, " more");
    }
    return std::move(study_);
  }

 private:
  bool IsNew(const fs::path& folder) {
    std::error_code ignored;
    return seen_.insert(fs::canonical(folder, ignored)).second;
  }

  void AddName(const std::string& name) {
    if (std::ranges::count(names_, name) == 0) names_.push_back(name);
  }

  void LeaveOut(const fs::path& folder, std::string_view reason) {
    AddNote(folder, absl::StrCat("left out: ", reason));
  }

  const std::string& Checksum(const fs::path& run) {
    if (!checksums_.contains(run)) checksums_[run] = PolicyChecksum(run);
    return checksums_[run];
  }

  bool AddSweep(const fs::path& folder) {
    const absl::StatusOr<Manifest> manifest = ReadManifest(folder);
    if (!manifest.ok()) {
      AddNote(folder, absl::StrCat("searched as a plain folder: ", manifest.status().message()));
      return false;
    }
    AddName(manifest->name);
    for (const ManifestEntry& entry : manifest->runs) {
      const std::string began_with = RecordedInit(entry.folder);
      if (!IsRun(entry.folder)) {
        LeaveOut(entry.folder, "not started");
      } else if (!began_with.empty() && !Checksum(entry.init).empty() &&
                 began_with != Checksum(entry.init)) {
        LeaveOut(entry.folder, "the policy that it began with has changed since");
      } else {
        IsNew(entry.folder);
        AddRun(entry);
      }
    }
    return true;
  }

  void AddRun(const ManifestEntry& entry) {
    absl::StatusOr<RunRecord> run = ReadRunRecord(entry.folder);
    if (!run.ok()) return LeaveOut(entry.folder, run.status().message());
    run->variant = entry.variant;
    // The sweep's folder may have moved since the run began.
    if (!entry.init.empty()) run->config.init = entry.init;
    if (entry.variant.empty()) AddName(run->config.name);
    // A sweep shows the evaluations that it was asked for, and no others.
    if (!entry.variant.empty()) run->evaluations.clear();
    for (const PlannedEvaluation& planned : entry.evaluations) {
      absl::StatusOr<EvaluationRecord> evaluation = ReadEvaluation(planned, Checksum(entry.folder));
      if (evaluation.ok()) {
        run->Add(*std::move(evaluation));
      } else if (run->finished()) {
        run->problems.emplace_back(evaluation.status().message());
      }
    }
    for (const std::string& problem : run->problems) AddNote(entry.folder, problem);
    if (!run->finished()) {
      AddNote(entry.folder, absl::StrCat("unfinished: ", run->epochs_done(), " of ",
                                         Counted(run->config.planned_epochs, "epoch")));
    }
    runs_.push_back(*std::move(run));
  }

  void AddCurves(const fs::path& folder) {
    absl::StatusOr<CurvesRecord> curves = ReadCurves(folder);
    if (!curves.ok()) return LeaveOut(folder, curves.status().message());
    AddName(curves->name);
    if (std::ranges::count(study_.curves, curves->name, &CurvesRecord::name) > 0) {
      absl::StrAppend(&curves->name, " (", folder.string(), ")");
    }
    study_.curves.push_back(*std::move(curves));
  }

  Study study_;
  std::vector<RunRecord> runs_;
  std::vector<std::string> names_;
  std::set<fs::path> seen_;
  std::map<fs::path, std::string> checksums_;
};

}  // namespace

absl::StatusOr<Study> ReadStudy(const std::vector<fs::path>& paths) {
  Gatherer gatherer;
  for (const fs::path& path : paths) {
    if (!Exists(path)) return BadInput(Quoted(path.string()), " does not exist");
    if (std::error_code ignored; !fs::is_directory(path, ignored)) {
      // A shell's runs/* also names logs and earlier reports.
      Log("passing over ", path.string(), ", which is not a folder");
    } else if (!gatherer.Search(path, 0)) {
      gatherer.AddNote(path, "left out: it holds no run, sweep or curves");
    }
  }
  return std::move(gatherer).Finish();
}

void LogNotes(const Study& study) {
  for (size_t i = 0; i < std::min(study.notes.size(), kMostNotesLogged); ++i) {
    Warn(study.notes[i].folder, ": ", study.notes[i].text);
  }
  if (study.notes.size() > kMostNotesLogged) {
    Warn("and ", study.notes.size() - kMostNotesLogged, " more, which the page lists");
  }
}

}  // namespace roam
