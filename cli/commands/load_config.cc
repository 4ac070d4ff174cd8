#include "cli/commands/load_config.h"

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "core/base/config/presets.h"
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

absl::StatusOr<Document> LoadConfig(const std::string& config,
                                    const std::vector<Override>& overrides) {
  const Json implied = IsUtf8(config) ? ConfigOfEnvironment(config) : Json();
  absl::StatusOr<Document> document = Document::Of(implied, config);
  if (implied.is_null()) {
    document =
        config.empty() ? Document::Parse("env: {}", "the command line") : Document::Load(config);
  }
  ROAM_RETURN_IF_ERROR(document.status());
  for (const auto& [assignment, origin] : overrides) {
    ROAM_RETURN_IF_ERROR(document->Set(assignment, origin));
  }
  return document;
}

}  // namespace roam
