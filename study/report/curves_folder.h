#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "study/report/figures.h"
#include "study/report/flat_settings.h"

namespace roam {

inline constexpr const char* kCurvesFile = "curves.json";

// Curves that some other program has recorded, one per seed; see docs/reports.md.
struct CurvesRecord {
  std::string name;
  FlatSettings settings;
  std::vector<Chart> charts;
};

absl::StatusOr<CurvesRecord> ReadCurves(const std::filesystem::path& folder);

}  // namespace roam
