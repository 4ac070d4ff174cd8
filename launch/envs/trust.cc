#include "launch/envs/trust.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "core/base/formats/bytes.h"
#include "core/base/formats/json_fields.h"
#include "core/base/status.h"
#include "core/base/system/files.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

bool HoldsText(const Json& value) {
  if (value.is_array()) return std::ranges::any_of(value, HoldsText);
  return value.is_string() || value.is_object();
}

void AddTextArguments(const Json& section, std::set<std::string>& arguments) {
  for (const auto& [name, value] : Field(section, "kwargs").items()) {
    if (HoldsText(value)) arguments.insert(name + "=" + Dump(value));
  }
}

// Empty if the user has no home. A relative path would lie in whatever folder roam is run from.
fs::path RecordFolder() {
  const fs::path state = Variable("XDG_STATE_HOME");
  if (state.is_absolute()) return state / "roam/trained";
  const fs::path home = Variable("HOME");
  return home.is_absolute() ? home / ".local/state/roam/trained" : fs::path();
}

Json ToJson(const PythonCode& code) {
  if (!code.reward.empty()) return {{"reward", code.reward}};
  return {{"id", code.id},
          {"feature_function", code.feature_function},
          {"text_arguments", code.text_arguments}};
}

// An entry has a file of its own, so that jobs need no lock. Only its content is believed.
std::string NamePart(std::string_view text) { return absl::StrFormat("%08x", Checksum(text)); }

absl::Status WriteEntry(const PythonCode& code, const fs::path& folder) {
  const fs::path record = RecordFolder();
  if (record.empty()) return BadInput("neither XDG_STATE_HOME nor HOME is set");
  const fs::path file =
      record / absl::StrCat(NamePart(Dump(ToJson(code))), "-", NamePart(folder.string()), ".json");
  std::error_code ignored;  // The write reports a missing folder.
  fs::create_directories(record, ignored);
  return WriteFileAtomically(file,
                             Dump({{"code", ToJson(code)}, {"folder", folder.string()}}) + "\n");
}

}  // namespace

PythonCode PythonCode::Of(const Json& env) {
  const auto text = [&](const char* key) {
    const Json& value = Field(env, key);
    return value.is_string() || value.is_null() ? TextOf(value) : Dump(value);
  };
  PythonCode code{
      .id = text("id"), .feature_function = text("feature_function"), .text_arguments = {}};
  AddTextArguments(env, code.text_arguments);
  for (const Json& cmp : Field(env, "cmps")) AddTextArguments(cmp, code.text_arguments);
  return code;
}

bool PythonCode::harmless() const {
  return !absl::StrContains(id, ':') && feature_function.empty() && text_arguments.empty() &&
         reward.empty();
}

std::string PythonCode::Describe() const {
  if (!reward.empty()) return "the reward " + Quoted(reward);
  std::string text = "env.id " + Quoted(id);
  if (!feature_function.empty()) text += ", env.feature_function " + Quoted(feature_function);
  for (const std::string& argument : text_arguments) text += ", the argument " + Quoted(argument);
  return text;
}

std::set<fs::path> FoldersTrainedFrom(const PythonCode& code) {
  const Json wanted = ToJson(code);
  const std::string prefix = NamePart(Dump(wanted));
  std::set<fs::path> folders;
  std::error_code missing;
  for (const auto& file : fs::directory_iterator(RecordFolder(), missing)) {
    if (!file.path().filename().string().starts_with(prefix)) continue;
    const Json entry = ReadJsonFile(file).value_or(nullptr);
    if (Field(entry, "code") == wanted) folders.emplace(TextOf(Field(entry, "folder")));
  }
  return folders;
}

void RecordTraining(const PythonCode& code, const std::vector<fs::path>& folders) {
  if (code.harmless()) return;
  for (const fs::path& folder : folders) {
    if (FoldersTrainedFrom(code).contains(folder)) continue;
    const absl::Status written = WriteEntry(code, folder);
    // Another job may have been writing the same entry.
    if (written.ok() || FoldersTrainedFrom(code).contains(folder)) continue;
    Warn("opening this run later will need --trust, since roam cannot record that you trained it: ",
         written.message());
    return;
  }
}

}  // namespace roam
