#include "cli/json_progress.h"

#include <unistd.h>

#include <csignal>
#include <iostream>
#include <string_view>
#include <utility>

#include <nlohmann/json.hpp>

#include "absl/strings/strip.h"
#include "core/base/json.h"

namespace roam {
namespace {

void PrintToReader(std::string_view line) {
  if (std::cout.fail()) return;  // A second signal would end the run abruptly.
  std::cout << absl::StripSuffix(line, "\n") << '\n' << std::flush;
  if (std::cout.fail()) kill(getpid(), SIGTERM);
}

}  // namespace

JsonProgress::JsonProgress(std::filesystem::path folder, int target_epochs)
    : folder_(std::move(folder)), target_epochs_(target_epochs) {}

void JsonProgress::OnStart(const EnvSpec& spec, int epochs_done, int64_t /*env_steps*/) {
  spec_ = &spec;
  const Json start = {
      {"run", folder_.string()}, {"epochs_done", epochs_done}, {"epochs", target_epochs_}};
  PrintToReader(start.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void JsonProgress::OnEpoch(const EpochReport& report) { PrintToReader(report.ToJsonLine(*spec_)); }

}  // namespace roam
