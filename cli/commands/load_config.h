#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/commands/commands.h"
#include "core/base/config/document.h"

namespace roam {

// Whether a command's CONFIG is no file or preset, and looks like Hopper-v5 or MODULE:FACTORY.
bool IsGymnasiumId(const std::string& config);

// A file, a preset, a Gymnasium id or a MuJoCo model, with the command line's changes.
absl::StatusOr<Document> LoadConfig(const std::string& config,
                                    const std::vector<Override>& overrides);

}  // namespace roam
