#include "cli/envs/env_site.h"

#include <cstdlib>

#include <nlohmann/json.hpp>

#include "cli/commands/network.h"
#include "core/base/config/settings.h"
#include "core/base/status.h"
#include "envserver/local_envs.h"

namespace roam {
namespace {

constexpr const char* kFreePort = "127.0.0.1:0";

std::string Variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value != nullptr ? value : "";
}

bool HasType(const Json& env, const char* type) {
  return env.contains("type") && env["type"] == type;
}

// A Python server takes the code to run from its command line, never from the wire.
absl::StatusOr<std::vector<std::string>> PythonArguments(const Json& env) {
  SettingsReader reader(env, "env");
  Settings settings = reader.Root();
  std::vector<std::string> arguments = {"--listen", kFreePort};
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
  for (const std::string& server : flags.envservers) {
    ROAM_ASSIGN_OR_RETURN(site.servers.emplace_back(), PeerAddress("--envserver", server));
  }
  // A user's own command may open any file of the user's, unless it is told otherwise.
  site.folder = {.path = flags.models.empty() ? config.env_folder : flags.models,
                 .confined = !flags.models.empty()};
  const Json env = Json::parse(config.env_settings);
  site.needs_files = HasType(env, "mjcf") || HasType(env, kPythonEnvType);
  if (site.servers.empty() && HasType(env, kPythonEnvType)) {
    ROAM_ASSIGN_OR_RETURN(site.python_arguments, PythonArguments(env));
  }
  return site;
}

Child::Command EnvSite::ServerCommand(int threads) const {
  if (python_arguments.empty()) {
    Child::Command command =
        ThisProgram({"envserver", "--listen", kFreePort, "--threads", absl::StrCat(threads)});
    if (needs_files) command.words.push_back("--models=" + folder.path.string());
    if (needs_files && !folder.confined) command.words.emplace_back("--any-path");
    return command;
  }
  const std::string python = Variable("ROAM_PYTHON");
  const std::string modules = Variable("PYTHONPATH");
  Child::Command command{.program = "/usr/bin/env",
                         .words = {"env",
                                   absl::StrCat("PYTHONPATH=", folder.path.string(),
                                                modules.empty() ? "" : ":", modules),
                                   python.empty() ? "python3" : python, "-m", "roam_rl.serve"}};
  command.words.insert(command.words.end(), python_arguments.begin(), python_arguments.end());
  return command;
}

}  // namespace roam
