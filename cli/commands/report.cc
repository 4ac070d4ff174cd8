#include <filesystem>
#include <iostream>

#include "cli/commands/commands.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "study/report/page.h"
#include "study/report/study.h"
#include "study/report/summary.h"
#include "study/report/sweep_records.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

fs::path ChoosePath(const ReportCommand& command) {
  std::error_code error;
  if (command.out.empty()) {
    const bool one_folder =
        command.folders.size() == 1 && fs::is_directory(command.folders[0], error);
    return fs::path(one_folder ? command.folders[0] : "") / kReportFile;
  }
  fs::path path = command.out;
  if (fs::is_directory(path, error) || !path.has_filename()) return path / kReportFile;
  return path;
}

}  // namespace

absl::Status Run(const ReportCommand& command) {
  const fs::path path = ChoosePath(command);
  ROAM_ASSIGN_OR_RETURN(Study study, ReadStudy({command.folders.begin(), command.folders.end()}));
  LogNotes(study);
  if (study.empty()) return BadInput("nothing to report: no run or curves could be read");
  if (!command.title.empty()) study.title = command.title;

  ROAM_RETURN_IF_ERROR(CreateFolder(path.parent_path()));
  ROAM_RETURN_IF_ERROR(WritePage(path, study));
  if (command.json) Log("wrote ", path.string());
  std::cout << (command.json ? SummaryJson(study, path) : path.string()) << '\n';
  return absl::OkStatus();
}

}  // namespace roam
