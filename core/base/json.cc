#include "core/base/json.h"

#include <algorithm>
#include <exception>

#include <nlohmann/json.hpp>

#include "core/base/status.h"

namespace roam {

// nlohmann's own way to watch the depth, a callback, takes quadratic time on a list of objects.
bool IsNestedTooDeeply(std::string_view json) {
  int depth = 0;
  bool in_text = false;
  for (size_t i = 0; i < json.size() && depth <= kMaxNesting + 1; ++i) {
    if (json[i] == '"') {
      in_text = !in_text;
    } else if (in_text) {
      if (json[i] == '\\') ++i;
    } else if (json[i] == '[' || json[i] == '{') {
      ++depth;
    } else if (json[i] == ']' || json[i] == '}') {
      depth = std::max(depth - 1, 0);
    }
  }
  return depth > kMaxNesting + 1;
}

absl::StatusOr<Json> ParseJson(std::string_view text) {
  if (IsNestedTooDeeply(text)) return BadInput("not valid JSON: nested too deeply");
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    const std::string_view before = text.substr(0, error.byte - 1);
    return BadInput("not valid JSON at byte ", error.byte, ", on line ",
                    1 + std::ranges::count(before, '\n'));
  } catch (const std::exception& error) {
    return BadInput("not valid JSON: ", error.what());
  }
}

}  // namespace roam
