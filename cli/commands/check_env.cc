#include <algorithm>
#include <iostream>

#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "actor/server_pool.h"
#include "cli/commands/commands.h"
#include "cli/commands/load_config.h"
#include "core/base/config/key_error.h"
#include "core/base/conformance/conformance.h"
#include "core/base/system/log.h"
#include "core/base/text.h"
#include "launch/network.h"
#include "launch/security.h"
#include "learner/agents/registry.h"

namespace roam {
namespace {

void PrintChecksJson(const std::vector<CheckResult>& results) {
  Json checks = Json::array();
  for (const auto& [name, promise, passed, detail] : results) {
    checks.push_back(
        {{"name", name}, {"promise", promise}, {"passed", passed}, {"detail", detail}});
  }
  const Json report = {{"passed", std::ranges::all_of(results, &CheckResult::passed)},
                       {"checks", checks}};
  std::cout << report.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

void PrintLines(const std::vector<CheckResult>& results) {
  for (const auto& [name, promise, passed, detail] : results) {
    std::cout << absl::StrFormat("%-4s  %-8s  %s\n", passed ? "ok" : "FAIL", name, promise);
    if (!detail.empty()) std::cout << absl::StrFormat("%16s%s\n", "", Printable(detail));
  }
}

}  // namespace

absl::Status Run(const CheckEnvCommand& command, const std::stop_token& stop) {
  ROAM_ASSIGN_OR_RETURN(const Address address, PeerAddress("ADDR", command.address));
  ROAM_ASSIGN_OR_RETURN(const Document document, LoadConfig(command.config, command.overrides));
  ROAM_ASSIGN_OR_RETURN(const RunConfig config, ReadRunConfig(document));
  ROAM_ASSIGN_OR_RETURN(const Security security, LoadSecurity(command.security, {.dials = true}));
  ServerPool server({.addresses = {address},
                     .security = security,
                     .deadline_seconds = config.learner.step_deadline_seconds,
                     .stop = stop});
  ROAM_RETURN_IF_ERROR(server.AwaitAll());

  std::string settings = config.env_settings;
  if (settings == "{}" && BlamedKey(server.Describe(settings).status()) == "env.type") {
    Log("this server has several environments, and no CONFIG names one; checking slope-grid");
    settings = R"({"type":"slope-grid"})";
  }
  const absl::StatusOr<std::vector<CheckResult>> results = CheckConformance(server, settings);
  ROAM_RETURN_IF_ERROR(document.Locate(results.status()));
  (command.json ? PrintChecksJson : PrintLines)(*results);
  const auto failed = std::ranges::count(*results, false, &CheckResult::passed);
  if (failed == 0) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(failed, " of ", results->size(), " checks failed"));
}

}  // namespace roam
