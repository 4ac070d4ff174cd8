#include "study/sweep/source.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "core/base/config/document.h"
#include "core/base/config/key_error.h"
#include "core/base/config/yaml.h"
#include "core/base/status.h"
#include "core/base/system/files.h"
#include "core/base/text.h"
#include "launch/envs/config_name.h"
#include "study/sweep/shipped.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::string> ReadText(SweepSource& source) {
  std::error_code ignored;
  const fs::path path = source.name;
  if (fs::exists(path, ignored) && !fs::is_directory(path, ignored)) {
    source.stem = path.stem();
    source.folder = path.parent_path();
    return ReadFile(path, kMaxConfigBytes);
  }
  std::vector<std::string> names;
  for (const Preset& shipped : ShippedSweeps()) {
    names.emplace_back(shipped.name);
    if (shipped.name != source.name) continue;
    source.stem = std::exchange(source.name, "sweep " + source.name);
    return std::string(shipped.text);
  }
  if (fs::is_directory(path, ignored)) {
    return BadInput(
        source.name,
        " is a folder; to resume its sweep, give the sweep's file, and the folder as --out");
  }
  // A figure of the thesis may have a sweep for each panel.
  std::vector<std::string> panels = names;
  std::erase_if(panels, [&](const std::string& name) { return !name.starts_with(source.name); });
  return BadInput(Quoted(source.name), " is neither a file nor a shipped sweep; ",
                  panels.size() > 1 ? Suggestion("", panels) : Suggestion(source.name, names));
}

void AddAssignments(const SweepSource& source, const Json& section, const std::string& place,
                    const std::string& prefix, Assignments& assignments) {
  for (const auto& [name, value] : section.items()) {
    if (value.is_object() && !value.empty()) {
      AddAssignments(source, value, ChildKey(place, name), ChildKey(prefix, name), assignments);
    } else {
      assignments.push_back({.key = ChildKey(prefix, name),
                             .value = value.dump(),
                             .origin = source.Origin(ChildKey(place, name))});
    }
  }
}

}  // namespace

absl::StatusOr<SweepSource> SweepSource::Load(const std::string& file_or_name) {
  SweepSource source;
  source.name = file_or_name;
  ROAM_ASSIGN_OR_RETURN(const std::string text, ReadText(source));
  absl::StatusOr<ParsedYaml> parsed = ParseYaml(text, source.name);
  if (!parsed.ok()) {
    // The message quotes the line at fault.
    const std::string_view message = parsed.status().message();
    const bool has_braces = absl::StrContains(message, "-{") || absl::StrContains(message, "}/");
    return BadInput(message, has_braces ? "\nWithin [ ] or { }, or if it starts with one, a name "
                                          "with braces needs quotes: '{gws,gwn}/goal-{0..9}'"
                                        : "");
  }
  if (!parsed->root.is_object()) {
    return BadInput(source.name, ":1: expected 'key: value' settings, such as 'config: slope'");
  }
  source.lines = std::move(parsed->lines);
  source.root = std::make_shared<const Json>(std::move(parsed->root));
  if (source.root->contains("extends") || source.root->contains("env")) {
    return BadInput(source.name, " is the config of a run; a sweep names one: 'config: ",
                    fs::path(source.name).filename().string(), "'");
  }
  return source;
}

std::string SweepSource::Origin(std::string key) const {
  while (!lines.contains(key)) {
    const size_t cut = key.find_last_of(".[");
    if (cut == std::string::npos) return name;
    key.resize(cut);
  }
  return absl::StrCat(name, ":", lines.at(key));
}

absl::Status SweepSource::Locate(const absl::Status& status) const {
  const std::optional<std::string> key = BlamedKey(status);
  return key ? InContext(Origin(*key), status) : status;
}

Assignments SweepSource::Flatten(const Json& section, const std::string& key) const {
  Assignments assignments;
  if (section.is_object()) AddAssignments(*this, section, key, "", assignments);
  return assignments;
}

std::string SweepSource::FindConfig(const std::string& file_or_preset) const {
  std::error_code ignored;
  const bool is_preset = FindPreset(file_or_preset) != nullptr &&
                         !fs::is_regular_file(folder / file_or_preset, ignored);
  // A slip in a preset's name gets its suggestion only without the folder.
  const bool is_word = file_or_preset.find_first_of("./") == std::string::npos &&
                       !fs::exists(folder / file_or_preset, ignored);
  const bool is_id = IsGymnasiumId(file_or_preset) && !fs::exists(folder / file_or_preset, ignored);
  return is_preset || is_word || is_id ? file_or_preset : AsArgument(folder / file_or_preset);
}

std::string AsArgument(const fs::path& path) {
  return path.string().starts_with('-') ? "./" + path.string() : path.string();
}

}  // namespace roam
