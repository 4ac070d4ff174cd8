#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands/commands.h"

namespace roam {

inline void AddReportFlags(CLI::App& app, ReportCommand& command) {
  app.add_option("RUN", command.folders,
                 "Run folders, sweep folders, curves folders, or folders that hold them")
      ->required();
  app.add_option("--out", command.out,
                 "RUN/report.html by default, and ./report.html for several folders")
      ->type_name("FILE");
  app.add_option("--title", command.title, "The page's heading");
  app.add_flag("--json", command.json, "Print the page's tables as JSON, in place of its path");
}

}  // namespace roam
