#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "cli/arguments.h"
#include "cli/process/signals.h"
#include "core/base/status.h"
#include "core/base/system/log.h"

namespace roam {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

// roam reports gRPC's errors in its own words. GRPC_VERBOSITY brings the library's log back.
void QuietenLibraries() {
  absl::InitializeLog();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread exists yet.
  const bool wanted = std::getenv("GRPC_VERBOSITY") != nullptr;
  absl::SetStderrThreshold(wanted ? absl::LogSeverityAtLeast::kInfo
                                  : absl::LogSeverityAtLeast::kFatal);
}

absl::Status ParseAndRun(const std::vector<std::string>& words, const std::stop_token& stop) {
  ROAM_ASSIGN_OR_RETURN(const std::optional<Command> command, ParseArguments(words));
  if (!command) return absl::OkStatus();
  ROAM_RETURN_IF_ERROR(std::visit([&](const auto& chosen) { return Run(chosen, stop); }, *command));
  return std::cout.flush() ? absl::OkStatus() : absl::InternalError("cannot write standard output");
}

int Main(const std::vector<std::string>& words) {
  QuietenLibraries();
  const StopSignals signals;
  const absl::Status status = Catching("roam", [&] { return ParseAndRun(words, signals.token()); });
  if (status.ok()) return 0;
  if (absl::IsCancelled(status) && signals.token().stop_requested()) return signals.ExitCode();
  Log("error: ", status.message());
  return absl::IsInvalidArgument(status) ? kBadInput : kFailed;
}

}  // namespace
}  // namespace roam

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory at start-up can throw.
int main(int argc, char** argv) { return roam::Main({argv, argv + argc}); }
