#include <iostream>

#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "cli/output.h"
#include "core/base/config/document.h"
#include "core/base/config/presets.h"
#include "core/base/config/run_config.h"
#include "core/base/status.h"
#include "envserver/local_envs.h"

namespace roam {
namespace {

void PrintSection(const char* title, const Json& entries) {
  std::vector<TextRow> rows;
  for (const Json& entry : entries) rows.push_back({entry["name"], entry["summary"]});
  std::cout << title << ":\n" << (rows.empty() ? "  none\n" : FormatColumns(rows, "  "));
}

}  // namespace

absl::Status Run(const ListCommand& command) {
  Json list = {
      {"presets", Json::array()}, {"environments", Json::array()}, {"tasks", Json::array()}};
  LocalEnvs envs;
  for (const Preset& preset : Presets()) {
    list["presets"].push_back({{"name", preset.name}, {"summary", preset.Summary()}});
    ROAM_ASSIGN_OR_RETURN(const Document document,
                          Document::Parse(preset.text, std::string(preset.name)));
    ROAM_ASSIGN_OR_RETURN(const RunConfig config, ReadRunConfig(document));
    ROAM_ASSIGN_OR_RETURN(const EnvSpec spec, envs.Describe(config.env_settings));
    for (const std::string& task : spec.tasks) {
      list["tasks"].push_back({{"name", task}, {"summary", absl::StrCat("in ", preset.name)}});
    }
  }
  for (const EnvType& type : BuiltInEnvTypes()) {
    list["environments"].push_back({{"name", type.name}, {"summary", type.summary}});
  }

  list["environments"].push_back(
      {{"name", kPythonEnvType},
       {"summary", "Any Gymnasium environment, through the Python package roam_rl"}});

  if (command.json) {
    std::cout << list << '\n';
  } else {
    PrintSection("Presets (roam train NAME)", list["presets"]);
    PrintSection("\nEnvironments (env.type)", list["environments"]);
    PrintSection("\nTasks", list["tasks"]);
  }
  return absl::OkStatus();
}

}  // namespace roam
