#pragma once

#include <string>
#include <vector>

namespace roam {

using TextRow = std::vector<std::string>;

// Lines with the columns aligned.
std::string FormatColumns(const std::vector<TextRow>& rows, const std::string& indent = "");

// A line that a POSIX shell splits back into these words.
std::string ShellCommand(const std::vector<std::string>& words);

// "42s", "9m 05s", "3h 20m".
std::string FormatDuration(double seconds);

}  // namespace roam
