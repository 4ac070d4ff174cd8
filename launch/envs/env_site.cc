#include "launch/envs/env_site.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/config/settings.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"
#include "envserver/local_envs.h"
#include "launch/envs/config_name.h"
#include "launch/envs/trust.h"
#include "launch/network.h"
#include "launch/security.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFreePort = "127.0.0.1:0";

// The server starts in another folder, but modules stay where they would be found from here.
std::string ModulePath(std::vector<fs::path> folders) {
  for (const std::string_view folder :
       absl::StrSplit(Variable("PYTHONPATH"), ':', absl::SkipEmpty())) {
    folders.push_back(fs::absolute(folder));
  }
  return absl::StrJoin(folders, ":",
                       [](std::string* path, const fs::path& folder) { *path += folder.string(); });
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

ConfigSource ConfigSource::Of(const std::string& file_or_preset) {
  if (IsGymnasiumId(file_or_preset)) return {};  // Its namespace is no folder.
  const fs::path file = file_or_preset;
  std::error_code ignored;
  const auto has = [&](const char* name) { return fs::exists(file.parent_path() / name, ignored); };
  return {.folder = file.parent_path(),
          .stored =
              file.filename() == "config.yaml" && (has("spec.json") || has("policy.safetensors"))};
}

ConfigSource ConfigSource::OfRun(const fs::path& run) { return {.folder = run, .stored = true}; }

absl::StatusOr<EnvSite> EnvSite::For(const RunConfig& config, const ConfigSource& source,
                                     const EnvFlags& flags) {
  EnvSite site;
  ROAM_ASSIGN_OR_RETURN(site.servers, PeerAddresses("--envserver", flags.envservers));
  ROAM_ASSIGN_OR_RETURN(site.security,
                        LoadSecurity(flags.security, {.dials = !site.servers.empty()}));
  // A user's own command may open any file of the user's, unless it is told otherwise.
  site.folder = {
      .path = flags.models.empty() ? source.folder / config.env_folder : fs::path(flags.models),
      .confined = !flags.models.empty()};
  const Json env = Json::parse(config.env_settings);
  site.needs_files = HasType(env, "mjcf") || HasType(env, "finite") || HasType(env, kPythonEnvType);
  std::error_code unreachable;
  const fs::path given = fs::absolute(site.folder.path);
  site.folder.path = fs::weakly_canonical(given, unreachable);
  if (unreachable) site.folder.path = given;
  if (!site.folder.path.has_filename()) site.folder.path = site.folder.path.parent_path();
  if (source.stored && !flags.trust) site.untrusted_run = source.folder;
  if (!site.servers.empty() || !HasType(env, kPythonEnvType)) {
    if (!site.untrusted_run) site.module_folders = *site.FoldersFor({});
    return site;
  }
  ROAM_ASSIGN_OR_RETURN(site.python_arguments,
                        PythonArguments(env, config.learner.step_deadline_seconds));
  ROAM_ASSIGN_OR_RETURN(site.module_folders, site.FoldersFor(PythonCode::Of(env)));
  return site;
}

// Python imports sitecustomize.py and the like from any folder on its path, so a folder needs the
// user's trust as much as a name does. That goes for the current one, which may be the run's.
absl::StatusOr<std::vector<fs::path>> EnvSite::FoldersFor(const PythonCode& code) const {
  std::vector<fs::path> folders = {folder.path, fs::current_path()};
  if (!untrusted_run) return folders;
  std::set<fs::path> trusted = FoldersTrainedFrom(code);
  if (trusted.empty() && !code.harmless()) {
    return BadInput("the run in ", untrusted_run->empty() ? "." : untrusted_run->string(),
                    " names Python code that you have not trained with: ", code.Describe(),
                    ". It could do anything that you can; if you trust the run, add --trust");
  }
  if (folder.confined) trusted.insert(folder.path);  // The user named it, by --models.
  std::erase_if(folders, [&](const fs::path& one) {
    std::error_code ignored;
    return !trusted.contains(one) || !fs::is_directory(one, ignored);
  });
  if (!code.harmless() && std::ranges::count(folders, folder.path) == 0) {
    Log("not looking for modules in the run's env_folder ", Quoted(folder.path.string()),
        ", which is gone or is not one that you have trained from; give --models DIR or --trust if "
        "they are needed");
  }
  return folders;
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
  variables["ROAM_SHARED_LOG"] = "1";  // Or else each traceback is printed twice.
  std::vector<std::string> words = python_arguments;
  words.insert(words.begin(), "roam_rl.serve");
  return PythonCommand(words, module_folders, std::move(variables));
}

Child::Command PythonCommand(const std::vector<std::string>& words,
                             const std::vector<fs::path>& folders,
                             std::map<std::string, std::string> variables) {
  variables["PYTHONPATH"] = ModulePath(folders);
  variables["PYTHONFAULTHANDLER"] = "1";
  // It starts in the environment's folder, so that paths among its keyword arguments lie beside the
  // config as models do. Python puts that folder on its path too.
  Child::Command command{.program = Interpreter(),
                         .words = {Interpreter(), "-m"},
                         .variables = std::move(variables),
                         .folder = folders.empty() ? "/" : folders[0]};
  command.words.insert(command.words.end(), words.begin(), words.end());
  return command;
}

}  // namespace roam
