#include "launch/envs/config_name.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "core/base/config/presets.h"
#include "core/base/formats/json_fields.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

// The config that an environment alone stands for, or null if `config` is none.
Json ConfigOfEnvironment(const std::string& config) {
  const std::filesystem::path path = config;
  if (IsGymnasiumId(config)) {
    const std::string id = config.substr(config.rfind(':') + 1);
    return {{"name", absl::StrReplaceAll(id, {{"/", "-"}})},
            {"env", {{"type", "gymnasium"}, {"id", config}}}};
  }
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  if (extension != ".xml" && extension != ".mjcf" && extension != ".mjb") return nullptr;
  // Collections of models call every robot's file scene.xml.
  const std::string folder =
      std::filesystem::absolute(path).lexically_normal().parent_path().filename();
  const bool generic =
      path.stem().string().starts_with("scene") && !folder.empty() && IsUtf8(folder);
  return {{"name", Printable(generic ? folder : path.stem().string())},
          {"env", {{"type", "mjcf"}, {"model", path.filename().string()}}}};
}

}  // namespace

bool IsGymnasiumId(const std::string& config) {
  std::error_code ignored;
  if (FindPreset(config) != nullptr || std::filesystem::exists(config, ignored)) return false;
  if (config.ends_with(".yaml") || config.ends_with(".yml") || config.ends_with(".xml"))
    return false;
  const size_t suffix = config.rfind("-v");
  unsigned version = 0;
  return absl::StrContains(config, ':') ||
         (suffix != std::string::npos && absl::SimpleAtoi(config.substr(suffix + 2), &version));
}

absl::StatusOr<Document> LoadNamedConfig(const std::string& config) {
  const Json implied = IsUtf8(config) ? ConfigOfEnvironment(config) : Json();
  return implied.is_null() ? Document::Load(config) : Document::Of(implied, config);
}

absl::Status SetTask(const std::string& task, const std::string& origin, Document& document) {
  if (!IsUtf8(task)) return BadInput(origin, ": ", Quoted(task), " is not UTF-8");
  const Json& root = document.root();
  const bool defined = std::ranges::any_of(
      Field(root, "tasks"), [&](const Json& entry) { return Field(entry, "name") == task; });
  if (defined || Field(Field(root, "env"), "type") != "gymnasium" || !IsGymnasiumId(task)) {
    return document.Set("finetune.task=" + Dump(task), origin);
  }
  ROAM_RETURN_IF_ERROR(document.Set("env.id=" + Dump(task), origin));
  return document.Set("finetune.task=reward", origin);
}

}  // namespace roam
