#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace roam {

struct ReportCommand {
  std::vector<std::string> folders;
  std::string out;    // Empty: report.html, in the folder if there is only one.
  std::string title;  // Empty: after what is reported.
  bool json = false;
};

absl::Status Run(const ReportCommand& command);

}  // namespace roam
