#pragma once

#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/output.h"

namespace roam {

// The table of targets, as achieved.
class Findings {
 public:
  void AtMost(const std::string& work, double value, double target, const std::string& unit,
              const std::string& detail) {
    Add(work, value, "<=", target, unit, value <= target, detail);
  }
  void AtLeast(const std::string& work, double value, double target, const std::string& unit,
               const std::string& detail) {
    Add(work, value, ">=", target, unit, value >= target, detail);
  }
  // A figure that has no target.
  void Note(const std::string& work, const std::string& value, const std::string& detail) {
    rows_.push_back({work, "", value, "", detail});
  }

  std::string Table() const { return FormatColumns(rows_); }

 private:
  void Add(const std::string& work, double value, const char* relation, double target,
           const std::string& unit, bool met, const std::string& detail) {
    rows_.push_back({work, absl::StrFormat("%s %.3g%s", relation, target, unit),
                     absl::StrFormat("%.3g%s", value, unit), met ? "met" : "MISSED", detail});
  }

  std::vector<TextRow> rows_ = {{"Work", "Target", "Achieved", "", "Measured"}};
};

}  // namespace roam
