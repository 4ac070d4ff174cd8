#include "core/base/status.h"

#include <chrono>
#include <iostream>

#include <grpcpp/channel.h>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "cli/commands/commands.h"
#include "core/base/json.h"
#include "core/base/output.h"
#include "core/base/text.h"
#include "core/rpc/connection.h"
#include "core/rpc/status.h"
#include "launch/network.h"
#include "launch/security.h"
#include "roam/v1/learner.grpc.pb.h"

namespace roam {
namespace {

using Report = v1::GetStatusResponse;

constexpr auto kPatience = std::chrono::seconds(10);

std::string StateOf(const Report& report) {
  return absl::AsciiStrToLower(absl::StripPrefix(Report::State_Name(report.state()), "STATE_"));
}

void PrintStatusJson(const Report& report) {
  const auto or_null = [](bool known, auto value) { return known ? Json(value) : Json(); };
  Json actors = Json::array();
  for (const Report::Actor& actor : report.actors()) {
    actors.push_back({{"name", actor.name()},
                      {"peer", actor.peer()},
                      {"build", actor.build()},
                      {"shard", or_null(actor.has_shard(), actor.shard())},
                      {"shards_done", actor.shards_done()},
                      {"steps_per_second", actor.steps_per_second()}});
  }
  std::cout << Json{{"name", report.name()},
                    {"state", StateOf(report)},
                    {"epoch", report.epoch()},
                    {"target_epochs", report.target_epochs()},
                    {"env_steps", report.env_steps()},
                    {"seconds_left", or_null(report.has_seconds_left(), report.seconds_left())},
                    {"entropy_mean", or_null(report.has_entropy_mean(), report.entropy_mean())},
                    {"entropy_cvar", or_null(report.has_entropy_cvar(), report.entropy_cvar())},
                    {"average_return",
                     or_null(report.has_average_return(), report.average_return())},
                    {"shards", report.shards()},
                    {"shards_done", report.shards_done()},
                    {"actors", actors}}
            << '\n';
}

void PrintText(const Report& report) {
  std::cout << absl::StrFormat("%s: %s, epoch %d/%d, %d steps", Printable(report.name()),
                               StateOf(report), report.epoch(), report.target_epochs(),
                               report.env_steps());
  if (report.has_seconds_left())
    std::cout << ", " << FormatDuration(report.seconds_left()) << " left";
  if (report.has_average_return())
    std::cout << absl::StrFormat("\naverage return: %.3f", report.average_return());
  if (report.has_entropy_mean()) {
    std::cout << absl::StrFormat("\nentropy: mean %.2f, CVaR %.2f", report.entropy_mean(),
                                 report.entropy_cvar());
  }
  std::cout << absl::StrFormat("\n%s, %d of %d shards done\n",
                               Counted(report.actors_size(), "actor"), report.shards_done(),
                               report.shards());
  if (report.actors().empty()) return;
  std::vector<TextRow> rows = {{"actor", "from", "shard", "done", "steps/s", "build"}};
  for (const Report::Actor& actor : report.actors()) {
    rows.push_back({Printable(actor.name()), Printable(actor.peer()),
                    actor.has_shard() ? absl::StrCat(actor.shard()) : "idle",
                    absl::StrCat(actor.shards_done()),
                    absl::StrFormat("%.0f", actor.steps_per_second()), Printable(actor.build())});
  }
  std::cout << '\n' << FormatColumns(rows);
}

}  // namespace

absl::Status Run(const StatusCommand& command) {
  ROAM_ASSIGN_OR_RETURN(const Address learner, PeerAddress("--learner", command.learner));
  ROAM_ASSIGN_OR_RETURN(const Security security, LoadSecurity(command.security, {.dials = true}));
  const auto channel = DialName(learner, security);
  ROAM_RETURN_IF_ERROR(InContext("learner " + learner.ToString(), channel.status()));
  grpc::ClientContext context;
  AttachToken(security.token, context);
  context.set_deadline(std::chrono::system_clock::now() + kPatience);
  Report report;
  const grpc::Status status =
      v1::LearnerService::NewStub(*channel)->GetStatus(&context, {}, &report);
  ROAM_RETURN_IF_ERROR(InContext("learner " + learner.ToString(), FromGrpc(status, context)));
  (command.json ? PrintStatusJson : PrintText)(report);
  return absl::OkStatus();
}

}  // namespace roam
