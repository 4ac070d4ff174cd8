
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "cli/arguments.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "launch/process/signals.h"

namespace roam {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

// roam reports gRPC's errors in its own words. GRPC_VERBOSITY brings the library's log back.
void QuietenLibraries() {
  absl::InitializeLog();
  const bool wanted = !Variable("GRPC_VERBOSITY").empty();
  absl::SetStderrThreshold(wanted ? absl::LogSeverityAtLeast::kInfo
                                  : absl::LogSeverityAtLeast::kFatal);
}

int Report(const absl::Status& status) {
  if (status.ok()) return 0;
  Log("error: ", status.message());
  return absl::IsInvalidArgument(status) ? kBadInput : kFailed;
}

// A command that takes no stop token has nothing to save, and signals simply end it.
template <typename Chosen>
int Execute(const Chosen& command) {
  if constexpr (requires { Run(command); }) {
    return Report(Catching("roam", [&] { return Run(command); }));
  } else {
    const StopSignals signals;
    const absl::Status status = Catching("roam", [&] { return Run(command, signals.token()); });
    const bool interrupted = absl::IsCancelled(status) && signals.token().stop_requested();
    return interrupted ? signals.ExitCode() : Report(status);
  }
}

int Main(const std::vector<std::string>& words) {
  QuietenLibraries();
  const absl::StatusOr<std::optional<Command>> parsed = ParseArguments(words);
  if (!parsed.ok()) return Report(parsed.status());
  const std::optional<Command>& command = *parsed;
  const int code =
      command ? std::visit([](const auto& chosen) { return Execute(chosen); }, *command) : 0;
  return std::cout.flush() ? code : Report(absl::InternalError("cannot write standard output"));
}

}  // namespace
}  // namespace roam

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory at start-up can throw.
int main(int argc, char** argv) {
  const int code = roam::Main({argv, argv + argc});
  // LibTorch's static destructors would take a fifth of a short command's time.
  std::quick_exit(code);
}
