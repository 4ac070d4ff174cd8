#include "core/base/system/log.h"

#include <unistd.h>

#include <iostream>
#include <utility>

#include "core/base/text.h"

namespace roam {
namespace {

std::string& LogName() {
  static std::string name = "roam";
  return name;
}

}  // namespace

void SetLogName(std::string name) { LogName() = std::move(name); }

void LogLine(std::string_view line) {
  const std::string_view erase_line = isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "";
  std::cerr << absl::StrCat(erase_line, LogName(), ": ", Printable(line), "\n");
}

}  // namespace roam
