#include "core/base/config/unknown_key.h"

#include <optional>
#include <vector>

#include <nlohmann/json.hpp>

#include "core/base/config/key_error.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

// The full key of a setting called `name`, anywhere below `known`.
std::optional<std::string> FindElsewhere(const Json& known, const std::string& key,
                                         const std::string& name) {
  if (known.is_array() && !known.empty()) return FindElsewhere(known[0], ChildKey(key, 0), name);
  if (!known.is_object()) return std::nullopt;
  if (known.contains(name)) return ChildKey(key, name);
  for (const auto& [child_name, child] : known.items()) {
    if (auto found = FindElsewhere(child, ChildKey(key, child_name), name)) return found;
  }
  return std::nullopt;
}

struct Search {
  const Json& root;
  const std::string& root_key;

  std::string Advice(const Json& section, const std::string& name) const {
    if (const auto found = FindElsewhere(root, root_key, name.substr(name.rfind('.') + 1))) {
      return absl::StrCat("did you mean ", Quoted(*found), ", nested in its section?");
    }
    std::vector<std::string> names;
    for (const auto& [known_name, unused] : section.items()) names.push_back(known_name);
    return Suggestion(name, names);
  }

  absl::Status Walk(const Json& given, const Json& known, const std::string& key) const {
    if (given.is_array() && known.is_array()) {
      for (size_t i = 0; i < std::min(given.size(), known.size()); ++i) {
        ROAM_RETURN_IF_ERROR(Walk(given[i], known[i], ChildKey(key, i)));
      }
    } else if (given.is_object() && known.is_object()) {
      for (const auto& [name, child] : given.items()) {
        if (!known.contains(name)) {
          return KeyError(ChildKey(key, name), "unknown key; " + Advice(known, name));
        }
        ROAM_RETURN_IF_ERROR(Walk(child, known[name], ChildKey(key, name)));
      }
    }
    return absl::OkStatus();
  }
};

}  // namespace

absl::Status FindUnknownKey(const Json& given, const Json& known, const std::string& key) {
  return Search{.root = known, .root_key = key}.Walk(given, known, key);
}

}  // namespace roam
