#include "study/report/flat_settings.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "core/base/config/key_error.h"
#include "core/base/formats/json_fields.h"

namespace roam {
namespace {

// 1 and 1.0 are the same setting.
std::string Show(const Json& value) {
  if (value.is_string()) return TextOf(value);
  if (value.is_array()) {
    const auto show = [](std::string* text, const Json& element) { *text += Show(element); };
    return absl::StrCat("[", absl::StrJoin(value, ", ", show), "]");
  }
  std::string text = Dump(value);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

void Add(const Json& node, const std::string& key, FlatSettings& flat) {
  if (node.is_object()) {
    for (const auto& [name, value] : node.items()) Add(value, ChildKey(key, name), flat);
  } else if (node.is_array() && !node.empty() && node[0].is_object()) {
    for (size_t i = 0; i < node.size(); ++i) Add(node[i], ChildKey(key, i), flat);
  } else if (!key.empty()) {
    flat[key] = Show(node);
  }
}

}  // namespace

FlatSettings Flatten(const Json& tree) {
  FlatSettings flat;
  Add(tree, "", flat);
  return flat;
}

bool IsUnder(std::string_view key, const std::vector<std::string>& sections) {
  return std::ranges::any_of(sections, [&](const std::string& section) {
    const size_t end = section.size();
    return key.starts_with(section) && (key.size() == end || key[end] == '.' || key[end] == '[');
  });
}

const std::vector<std::string>& MachineKeys() {
  static const std::vector<std::string> kKeys = {"actors",     "threads", "device",
                                                 "env_folder", "learner", "logging"};
  return kKeys;
}

const std::vector<std::string>& FinetuneKeys() {
  static const std::vector<std::string> kKeys = {"finetune", "tasks"};
  return kKeys;
}

std::vector<std::string> DifferingKeys(const std::vector<const FlatSettings*>& all) {
  std::set<std::string> keys;
  const auto add_unmatched = [&](const FlatSettings& these, const FlatSettings& others) {
    for (const auto& [key, value] : these) {
      const auto other = others.find(key);
      if (other == others.end() || other->second != value) keys.insert(key);
    }
  };
  for (const FlatSettings* settings : all) {
    add_unmatched(*settings, *all[0]);
    add_unmatched(*all[0], *settings);
  }
  return {keys.begin(), keys.end()};
}

}  // namespace roam
