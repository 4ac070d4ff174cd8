#include "cli/train/json_progress.h"

#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <utility>

#include <nlohmann/json.hpp>

#include "absl/strings/strip.h"
#include "core/base/json.h"
#include "core/base/system/machine.h"

namespace roam {

JsonProgress::JsonProgress(std::filesystem::path folder, int target_epochs, std::stop_token stop)
    : folder_(std::move(folder)), target_epochs_(target_epochs), stop_(std::move(stop)) {}

void JsonProgress::Print(std::string_view line) {
  // A second signal would end the run abruptly.
  if (reader_gone_) return;
  std::cout << absl::StripSuffix(line, "\n") << '\n' << std::flush;
  reader_gone_ = std::cout.fail() || !AwaitReader();
  if (reader_gone_ && !stop_.stop_requested()) kill(getpid(), SIGTERM);
}

bool JsonProgress::AwaitReader() const {
  constexpr int kPollMilliseconds = 50;
  if (Variable("ROAM_LOCKSTEP").empty()) return true;
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  while (!stop_.stop_requested()) {
    if (char answer = 0; poll(&input, 1, kPollMilliseconds) > 0) {
      return read(STDIN_FILENO, &answer, 1) == 1;
    }
  }
  return true;
}

void JsonProgress::OnStart(const EnvSpec& spec, int epochs_done, int64_t /*env_steps*/) {
  spec_ = &spec;
  const Json start = {
      {"run", folder_.string()}, {"epochs_done", epochs_done}, {"epochs", target_epochs_}};
  Print(start.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void JsonProgress::OnEpoch(const EpochReport& report) { Print(report.ToJsonLine(*spec_)); }

}  // namespace roam
