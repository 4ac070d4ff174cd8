#pragma once

#include <string>

#include "cli/report/study.h"

namespace roam {

inline constexpr const char* kReportFile = "report.html";

// A page that needs no other file and no network. The same study gives the same bytes.
std::string RenderPage(const Study& study);

}  // namespace roam
