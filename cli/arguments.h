#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/commands/commands.h"

namespace roam {

// `words` starts with the program's name. Nothing if they asked for help or the version, which has
// then been printed. InvalidArgument on bad usage.
absl::StatusOr<std::optional<Command>> ParseArguments(const std::vector<std::string>& words);

}  // namespace roam
