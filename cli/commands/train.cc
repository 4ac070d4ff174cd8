#include <filesystem>

#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "cli/commands/load_config.h"
#include "cli/training.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/text.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

// Makes `env_folder` absolute, so that the stored config finds the environment's files from
// anywhere.
absl::Status AnchorFolder(const TrainCommand& command, EnvSite& site, Document& document) {
  const fs::path base = command.envs.models.empty() ? fs::path(command.config).parent_path() : "";
  site.folder.path = fs::weakly_canonical(fs::absolute(base / site.folder.path));
  const std::string folder = site.folder.path;
  if (!IsUtf8(folder)) return BadInput("the path ", Quoted(folder), " is not UTF-8");
  return document.Set("env_folder=" + Json(folder).dump(), "env_folder");
}

absl::Status TrainWith(const TrainCommand& command, Document& document,
                       const std::stop_token& stop) {
  ROAM_ASSIGN_OR_RETURN(RunConfig config, ReadRunConfig(document));
  ROAM_ASSIGN_OR_RETURN(EnvSite site, EnvSite::For(config, command.envs));
  if (command.listen && config.actors == 0 && !site.servers.empty()) {
    return BadInput(
        "--envserver: a learner simulates nothing; give it to the actors, or add --actors N");
  }
  if (site.needs_files) {
    ROAM_RETURN_IF_ERROR(AnchorFolder(command, site, document));
    ROAM_ASSIGN_OR_RETURN(config, ReadRunConfig(document));
  }
  ROAM_ASSIGN_OR_RETURN(
      RunFolder folder,
      RunFolder::Claim(command.out.empty() ? absl::StrCat("runs/", config.name, "-", config.seed)
                                           : command.out));
  return TrainRun(command, std::move(config), std::move(site), std::move(folder), stop);
}

}  // namespace

absl::Status Run(const TrainCommand& command, const std::stop_token& stop) {
  if (command.listen) SetLogName("roam learner");
  ROAM_ASSIGN_OR_RETURN(Document document, LoadConfig(command.config, command.overrides));
  const absl::Status status = TrainWith(command, document, stop);
  return document.Locate(status);
}

}  // namespace roam
