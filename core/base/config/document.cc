#include "core/base/config/document.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/config/key_error.h"
#include "core/base/config/presets.h"
#include "core/base/config/yaml.h"
#include "core/base/status.h"
#include "core/base/system/files.h"
#include "core/base/text.h"

namespace roam {
namespace {

absl::StatusOr<Document> LoadPreset(const Preset& preset) {
  return Document::Parse(preset.text, absl::StrCat("preset ", preset.name));
}

bool IsWithin(const std::string& key, const std::string& section) {
  return key == section || key.starts_with(section + ".") || key.starts_with(section + "[");
}

// Sections merge, and anything else replaces what was there.
void LayOver(const Json& given, Json& base) {
  if (!given.is_object() || !base.is_object()) {
    base = given;
    return;
  }
  for (const auto& [key, value] : given.items()) LayOver(value, base[key]);
}

}  // namespace

absl::StatusOr<Document> Document::Load(const std::string& file_or_preset) {
  std::error_code ignored;
  const auto status = std::filesystem::status(file_or_preset, ignored);
  const bool is_file = std::filesystem::exists(status) && !std::filesystem::is_directory(status);
  if (const Preset* preset = FindPreset(file_or_preset); preset != nullptr && !is_file) {
    return LoadPreset(*preset);
  }
  if (status.type() == std::filesystem::file_type::not_found) {
    return BadInput(Quoted(file_or_preset), " is neither a file nor a preset; ",
                    Suggestion(file_or_preset, PresetNames()));
  }
  if (std::filesystem::exists(std::filesystem::path(file_or_preset) / "config.yaml", ignored)) {
    return BadInput(
        file_or_preset,
        " is a folder; to resume its run, give its config.yaml, and the folder as --out");
  }
  ROAM_ASSIGN_OR_RETURN(const std::string text, ReadFile(file_or_preset, kMaxConfigBytes));
  return Parse(text, file_or_preset);
}

absl::StatusOr<Document> Document::Parse(std::string_view text, const std::string& source) {
  ROAM_ASSIGN_OR_RETURN(ParsedYaml parsed, ParseYaml(text, source));
  if (!parsed.root.is_object()) {
    return BadInput(source, ":1: expected 'key: value' settings, such as 'extends: slope'");
  }
  Document document;
  auto own_text = std::make_shared<const Json>(parsed.root);
  if (parsed.root.contains("extends")) {
    const Json& value = parsed.root["extends"];
    const std::string name = value.is_string() ? value.get<std::string>() : value.dump();
    const Preset* preset = FindPreset(name);
    if (preset == nullptr) {
      return BadInput(source, ":", parsed.lines["extends"], ": extends: unknown preset ",
                      Quoted(name), "; ", Suggestion(name, PresetNames()));
    }
    ROAM_ASSIGN_OR_RETURN(document, LoadPreset(*preset));
    parsed.root.erase("extends");
    Json merged = document.root();
    merged.erase("name");
    LayOver(parsed.root, merged);
    parsed.root = std::move(merged);
  }
  document.root_ = document.loaded_ = std::make_shared<const Json>(std::move(parsed.root));
  document.own_text_ = std::move(own_text);
  document.source_ = source;
  for (const auto& [key, line] : parsed.lines) {
    document.origins_[key] = absl::StrCat(source, ":", line);
  }
  return document;
}

Document Document::Of(Json root, const std::string& source) {
  Document document;
  document.root_ = document.loaded_ = document.own_text_ =
      std::make_shared<const Json>(std::move(root));
  document.source_ = source;
  return document;
}

absl::Status Document::Set(std::string_view assignment, const std::string& origin) {
  const std::pair<std::string_view, std::string_view> sides =
      absl::StrSplit(assignment, absl::MaxSplits('=', 1));
  const std::vector<std::string> names =
      absl::StrSplit(sides.first, absl::ByAnyChar(".[] "), absl::SkipEmpty());
  if (!absl::StrContains(assignment, '=') || names.empty() || names.size() > kMaxNesting ||
      !IsUtf8(sides.first)) {
    return BadInput(origin, ": expected KEY=VALUE, such as algorithm.alpha=0.5");
  }
  ROAM_ASSIGN_OR_RETURN(ParsedYaml value, ParseYaml(sides.second, origin));

  Json root = *root_;
  Json* node = &root;
  std::string key;
  for (const std::string& name : names) {
    size_t index = 0;
    const bool is_index = absl::SimpleAtoi(name, &index);
    if (node->is_array() || (node->is_null() && is_index)) {
      if (!is_index || index > node->size()) {
        return BadInput(origin, ": ", key, " is a list of ", node->size(),
                        "; expected an index from 0 to ", node->size(), ", got ", Quoted(name));
      }
      node = &(*node)[index];
      key = ChildKey(key, index);
    } else if (node->is_object() || node->is_null()) {
      node = &(*node)[name];
      key = ChildKey(key, name);
    } else {
      return BadInput(origin, ": ", key, " is a single value and has no key ", Quoted(name));
    }
    if (node->is_null()) origins_[key] = origin;
  }
  *node = std::move(value.root);
  root_ = std::make_shared<const Json>(std::move(root));
  std::erase_if(origins_, [&](const auto& entry) { return IsWithin(entry.first, key); });
  origins_[key] = origin;
  assigned_.insert(key);
  return absl::OkStatus();
}

Json::json_pointer PointerTo(const std::string& key) {
  return Json::json_pointer("/" + absl::StrReplaceAll(key, {{".", "/"}}));
}

void Document::Fill(const std::string& key, const Json& value) {
  Json root = *root_;
  const Json::json_pointer pointer = PointerTo(key);
  root[pointer] = value;
  if (value.is_null()) root[pointer.parent_pointer()].erase(pointer.back());
  root_ = std::make_shared<const Json>(std::move(root));
}

bool Document::Has(const std::string& key) const { return root_->contains(PointerTo(key)); }

bool Document::Assigned(const std::string& key) const {
  return std::ranges::any_of(assigned_, [&](const std::string& assigned) {
    return IsWithin(key, assigned) || IsWithin(assigned, key);
  });
}

absl::Status Document::Locate(const absl::Status& status) const {
  std::optional<std::string> key = BlamedKey(status);
  if (!key) return status;
  // A key that was left to its default is blamed on the nearest section that was written.
  while (!origins_.contains(*key)) {
    const size_t cut = key->find_last_of(".[");
    if (cut == std::string::npos) return InContext(source_, status);
    key->resize(cut);
  }
  return InContext(origins_.at(*key), status);
}

}  // namespace roam
