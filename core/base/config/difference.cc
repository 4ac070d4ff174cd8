#include "core/base/config/difference.h"

#include <nlohmann/json.hpp>

#include "core/base/config/key_error.h"

namespace roam {
namespace {

constexpr size_t kLongestValue = 80;

std::string Abridged(const Json& value) {
  if (value.is_null()) return "unset";
  const std::string text = value.dump(-1, ' ', true, Json::error_handler_t::replace);
  return text.size() > kLongestValue ? text.substr(0, kLongestValue) + "..." : text;
}

std::optional<Difference> Compare(const Json& before, const Json& after, const std::string& key,
                                  const std::set<std::string>& ignored) {
  if (ignored.contains(key)) return std::nullopt;
  if (before.is_object() && after.is_object()) {
    Json both = before;
    both.update(after);
    for (const auto& [name, unused] : both.items()) {
      if (auto found = Compare(before.value(name, Json()), after.value(name, Json()),
                               ChildKey(key, name), ignored)) {
        return found;
      }
    }
    return std::nullopt;
  }
  if (before.is_array() && after.is_array() && before.size() == after.size()) {
    for (size_t i = 0; i < before.size(); ++i) {
      if (auto found = Compare(before[i], after[i], ChildKey(key, i), ignored)) return found;
    }
    return std::nullopt;
  }
  // As text too, because an infinite bound comes back from a file as null.
  if (before == after || before.dump() == after.dump()) return std::nullopt;
  return Difference{.key = key, .before = Abridged(before), .after = Abridged(after)};
}

}  // namespace

std::optional<Difference> FirstDifference(const Json& before, const Json& after,
                                          const std::set<std::string>& ignored) {
  return Compare(before, after, "", ignored);
}

}  // namespace roam
