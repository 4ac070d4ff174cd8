#include <iostream>
#include <set>

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "cli/commands/commands.h"
#include "core/base/config/document.h"
#include "core/base/config/presets.h"
#include "core/base/output.h"
#include "core/base/status.h"
#include "envserver/local_envs.h"
#include "learner/agents/registry.h"

namespace roam {
namespace {

std::string_view WithoutNumber(std::string_view name) {
  while (!name.empty() && absl::ascii_isdigit(name.back())) name.remove_suffix(1);
  return name;
}

// Entries that differ only in a closing number share a line.
void PrintSection(const char* title, const Json& entries) {
  std::vector<TextRow> rows;
  std::string first;
  for (const Json& entry : entries) {
    const std::string name = entry["name"];
    const std::string summary = entry["summary"];
    if (!rows.empty() && rows.back()[1] == summary && WithoutNumber(name) == WithoutNumber(first)) {
      rows.back()[0] = absl::StrCat(first, " ... ", name);
    } else {
      first = name;
      rows.push_back({name, summary});
    }
  }
  std::cout << title << ":\n" << FormatColumns(rows, "  ");
}

}  // namespace

absl::Status Run(const ListCommand& command) {
  Json list = {
      {"presets", Json::array()}, {"environments", Json::array()}, {"tasks", Json::array()}};
  LocalEnvs envs;
  // Presets of one domain share its tasks, which stand under the first.
  std::set<std::vector<std::string>> listed;
  for (const Preset& preset : Presets()) {
    list["presets"].push_back({{"name", preset.name}, {"summary", preset.Summary()}});
    ROAM_ASSIGN_OR_RETURN(const Document document,
                          Document::Parse(preset.text, std::string(preset.name)));
    ROAM_ASSIGN_OR_RETURN(const RunConfig config, ReadRunConfig(document));
    ROAM_ASSIGN_OR_RETURN(const EnvSpec spec, envs.Describe(config.env_settings));
    if (!listed.insert(spec.tasks).second) continue;
    for (const std::string& task : spec.tasks) {
      list["tasks"].push_back({{"name", task}, {"summary", absl::StrCat("in ", preset.name)}});
    }
  }
  for (const EnvType& type : BuiltInEnvTypes()) {
    list["environments"].push_back({{"name", type.name}, {"summary", type.summary}});
  }

  if (command.json) {
    std::cout << list << '\n';
  } else {
    PrintSection("Presets (roam train NAME)", list["presets"]);
    PrintSection("\nEnvironments (env.type)", list["environments"]);
    PrintSection("\nTasks (roam finetune PRESET --task NAME)", list["tasks"]);
  }
  return absl::OkStatus();
}

}  // namespace roam
