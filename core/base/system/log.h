#pragma once

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace roam {

// Names the process at the start of each line: "roam", "roam actor". Call before threads start.
void SetLogName(std::string name);

// Writes one line to standard error, over any progress bar. Safe from any thread.
void LogLine(std::string_view line);

template <typename... Parts>
void Log(const Parts&... parts) {
  LogLine(absl::StrCat(parts...));
}

template <typename... Parts>
void Warn(const Parts&... parts) {
  Log("warning: ", parts...);
}

}  // namespace roam
