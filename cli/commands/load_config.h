#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/commands/commands.h"
#include "core/base/config/document.h"

namespace roam {

// A file, a preset, a Gymnasium id or a MuJoCo model, with the command line's changes.
absl::StatusOr<Document> LoadConfig(const std::string& config,
                                    const std::vector<Override>& overrides);

}  // namespace roam
