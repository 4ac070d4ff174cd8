#include "cli/envs/env_site.h"

#include <filesystem>
#include <utility>

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "cli/commands/network.h"
#include "cli/security.h"
#include "core/base/config/settings.h"
#include "core/base/status.h"
#include "core/base/system/machine.h"
#include "envserver/local_envs.h"

namespace roam {
namespace {

constexpr const char* kFreePort = "127.0.0.1:0";

// The server starts in the environment's folder, so that paths among its keyword arguments lie
// beside the config as models do. Modules stay where they would be found from here.
std::string ModulePath() {
  std::string path = std::filesystem::current_path();
  for (const std::string_view folder :
       absl::StrSplit(Variable("PYTHONPATH"), ':', absl::SkipEmpty())) {
    absl::StrAppend(&path, ":", std::filesystem::absolute(folder).string());
  }
  return path;
}

std::string Interpreter() {
  const std::string named = Variable("ROAM_PYTHON");
  if (named.empty()) return "python3";
  return absl::StrContains(named, '/') ? std::filesystem::absolute(named).string() : named;
}

bool HasType(const Json& env, const char* type) {
  return env.contains("type") && env["type"] == type;
}

// A Python server takes the code to run from its command line, never from the wire.
absl::StatusOr<std::vector<std::string>> PythonArguments(const Json& env, double deadline_seconds) {
  SettingsReader reader(env, "env");
  Settings settings = reader.Root();
  std::vector<std::string> arguments = {"--listen", kFreePort, "--hang-seconds",
                                        absl::StrCat(deadline_seconds)};
  if (env.contains("feature_function") && !env["feature_function"].is_null()) {
    arguments.push_back("--feature-function=" + settings.Text("feature_function", kRequired));
  }
  arguments.insert(arguments.end(), {"--", settings.Text("id", kRequired)});
  ROAM_RETURN_IF_ERROR(reader.status());
  return arguments;
}

}  // namespace

absl::StatusOr<EnvSite> EnvSite::For(const RunConfig& config, const EnvFlags& flags) {
  EnvSite site;
  ROAM_ASSIGN_OR_RETURN(site.servers, PeerAddresses("--envserver", flags.envservers));
  ROAM_ASSIGN_OR_RETURN(site.security,
                        LoadSecurity(flags.security, {.dials = !site.servers.empty()}));
  // A user's own command may open any file of the user's, unless it is told otherwise.
  site.folder = {.path = flags.models.empty() ? config.env_folder : flags.models,
                 .confined = !flags.models.empty()};
  const Json env = Json::parse(config.env_settings);
  site.needs_files = HasType(env, "mjcf") || HasType(env, "finite") || HasType(env, kPythonEnvType);
  if (site.servers.empty() && HasType(env, kPythonEnvType)) {
    ROAM_ASSIGN_OR_RETURN(site.python_arguments,
                          PythonArguments(env, config.learner.step_deadline_seconds));
  }
  return site;
}

Child::Command EnvSite::ServerCommand(int threads,
                                      std::map<std::string, std::string> variables) const {
  if (python_arguments.empty()) {
    Child::Command command =
        ThisProgram({"envserver", "--listen", kFreePort, "--threads", absl::StrCat(threads)});
    if (needs_files) command.words.push_back("--models=" + folder.path.string());
    if (needs_files && !folder.confined) command.words.emplace_back("--any-path");
    command.variables = std::move(variables);
    return command;
  }
  variables["PYTHONPATH"] = absl::StrCat(absolute(folder.path).string(), ":", ModulePath());
  variables["PYTHONFAULTHANDLER"] = "1";
  variables["ROAM_SHARED_LOG"] = "1";  // Or else each traceback is printed twice.
  Child::Command command{.program = Interpreter(),
                         .words = {Interpreter(), "-m", "roam_rl.serve"},
                         .variables = std::move(variables),
                         .folder = folder.path};
  command.words.insert(command.words.end(), python_arguments.begin(), python_arguments.end());
  return command;
}

}  // namespace roam
