#pragma once

#include <stop_token>

#include "absl/status/status.h"
#include "cli/commands/commands.h"
#include "launch/envs/env_site.h"
#include "learner/run/run_folder.h"

namespace roam {

// Wires the roles of one run together, and trains to the end. Prints the folder when that is done.
absl::Status TrainRun(const TrainCommand& command, const Document& document, RunConfig config,
                      EnvSite site, RunFolder folder, const std::stop_token& stop);

}  // namespace roam
