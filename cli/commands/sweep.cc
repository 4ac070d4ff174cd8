#include <algorithm>
#include <iostream>

#include "cli/commands/commands.h"
#include "core/base/formats/json_fields.h"
#include "core/base/system/folder_lock.h"
#include "core/base/system/log.h"
#include "core/base/text.h"
#include "study/report/page.h"
#include "study/report/summary.h"
#include "study/sweep/check.h"
#include "study/sweep/names.h"
#include "study/sweep/runner.h"
#include "study/sweep/shipped.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSummaryFile = "summary.json";
constexpr const char* kRival = "sweep or learner";

void ListShipped(bool as_json) {
  std::vector<TextRow> rows;
  Json json = Json::array();
  for (const Preset& sweep : ShippedSweeps()) {
    rows.push_back({std::string(sweep.name), std::string(sweep.Summary())});
    json.push_back({{"name", sweep.name}, {"summary", sweep.Summary()}});
  }
  std::cout << (as_json ? Dump({{"sweeps", json}}) + "\n" : FormatColumns(rows));
}

bool IsHarmless(const fs::path& entry) {
  const std::string name = entry.filename();
  return name.starts_with('.') || name == "lost+found" || name.ends_with(kUnfinishedSuffix) ||
         name.ends_with(".log") || name.ends_with(".out") || name == "pretrain" ||
         name == "evaluations" || name == "finetune";
}

// The sweep would replace these files, so they must be its own.
absl::Status CheckOwnFiles(const fs::path& out) {
  const auto in_the_way = [&](const char* name) {
    return BadInput((out / name).string(),
                    " was not written by a sweep; move it, or give --out another folder");
  };
  if (const auto manifest = ReadJsonFile(out / kManifestFile);
      !manifest.ok() || !Field(*manifest, "runs").is_array()) {
    return in_the_way(kManifestFile);
  }
  if (const auto summary = ReadJsonFile(out / kSummaryFile);
      fs::exists(out / kSummaryFile) && (!summary.ok() || !summary->contains("evaluations"))) {
    return in_the_way(kSummaryFile);
  }
  return ReadManifest(out).status();
}

// Writes nothing, so the descriptor is closed if no sweep has used the folder yet.
absl::StatusOr<Descriptor> Claim(const fs::path& out) {
  std::error_code error;
  const fs::directory_iterator probe(out, error);
  if (error == std::errc::no_such_file_or_directory) return Descriptor();
  if (error)
    return BadInput("cannot use ", out.string(), " as the sweep's folder: ", error.message());
  ROAM_ASSIGN_OR_RETURN(Descriptor lock, LockFolderIfUsed(out, kRival));
  if (fs::exists(out / kManifestFile)) {
    ROAM_RETURN_IF_ERROR(CheckOwnFiles(out));
  } else if (!std::ranges::all_of(SortedEntries(out), IsHarmless)) {
    return BadInput(out.string(), " holds files but no sweep; give --out a new or empty folder");
  }
  return lock;
}

void PrintPending(const SweepPlan& plan, const SweepOptions& options) {
  const std::vector<bool> pending = PendingJobs(plan);
  Json jobs = Json::array();
  for (size_t i = 0; i < pending.size(); ++i) {
    const Job& job = plan.jobs[i];
    std::vector<std::string> words = job.Arguments(options);
    words.insert(words.begin(), "roam");
    jobs.push_back({{"variant", job.variant},
                    {"result", job.Result().string()},
                    {"done", !pending[i]},
                    {"command", words}});
    if (pending[i] && !options.json) std::cout << Printable(ShellCommand(words)) << '\n';
  }
  if (options.json) std::cout << Dump({{"jobs", jobs}}) << '\n';
  Log(Counted(std::ssize(pending), "job"), " in ", plan.out.string(), ", of which ",
      std::ranges::count(pending, true), " still to run");
}

absl::Status WriteReport(const SweepPlan& plan, const std::vector<Note>& failures, bool as_json) {
  ROAM_ASSIGN_OR_RETURN(Study study, ReadStudy({plan.out}));
  study.notes.insert(study.notes.begin(), failures.begin(), failures.end());
  LogNotes(study);
  const fs::path page = plan.out / kReportFile;
  const std::string json = SummaryJson(study, page) + "\n";
  ROAM_RETURN_IF_ERROR(WriteFileAtomically(plan.out / kSummaryFile, json));
  ROAM_RETURN_IF_ERROR(WritePage(page, study));
  std::cout << (as_json ? json : absl::StrCat(SummaryText(study), page.string(), "\n"));
  return absl::OkStatus();
}

absl::StatusOr<SweepPlan> PlanFor(const SweepOptions& options) {
  ROAM_ASSIGN_OR_RETURN(const SweepSource source, SweepSource::Load(options.sweep));
  ROAM_ASSIGN_OR_RETURN(Sweep sweep, ReadSweep(source));
  ROAM_RETURN_IF_ERROR(ApplyChanges(options, sweep));
  const fs::path out = options.out.empty() ? "runs/" + FolderName(sweep.name) : options.out;
  ROAM_ASSIGN_OR_RETURN(SweepPlan plan, MakePlan(sweep, AsArgument(out), options));
  if (plan.manifest.runs.empty()) return BadInput("nothing to run: 'scratch' needs a task");
  return plan;
}

}  // namespace

absl::Status Run(const SweepOptions& options, const std::stop_token& stop) {
  if (options.sweep.empty()) {
    ListShipped(options.json);
    return absl::OkStatus();
  }
  ROAM_ASSIGN_OR_RETURN(const SweepPlan plan, PlanFor(options));
  ROAM_ASSIGN_OR_RETURN(Descriptor lock, Claim(plan.out));
  ROAM_RETURN_IF_ERROR(CheckPlan(plan, options, stop));
  if (options.dry_run) {
    PrintPending(plan, options);
    return absl::OkStatus();
  }
  if (!lock.is_open()) {
    ROAM_RETURN_IF_ERROR(CreateFolder(plan.out));
    ROAM_ASSIGN_OR_RETURN(lock, LockFolder(plan.out, kRival));
  }
  ROAM_RETURN_IF_ERROR(WriteManifest(plan.out, plan.manifest));

  const absl::StatusOr<std::vector<Note>> failures = RunJobs(plan, options, stop);
  if (!failures.ok()) {
    Log("interrupted. To resume, run the same command again. To see what there is so far:\n  ",
        ShellCommand({"roam", "report", plan.out}));
    return failures.status();
  }
  ROAM_RETURN_IF_ERROR(WriteReport(plan, *failures, options.json));
  if (failures->empty()) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat(Counted(std::ssize(*failures), "job"), " failed; the same command tries again"));
}

}  // namespace roam
