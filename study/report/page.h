#pragma once

#include <filesystem>

#include "study/report/study.h"

namespace roam {

inline constexpr const char* kReportFile = "report.html";

// Writes a page that needs no other file and no network. The same study gives the same bytes.
// InvalidArgument if a file is there that is neither empty nor such a page.
absl::Status WritePage(const std::filesystem::path& path, const Study& study);

}  // namespace roam
