#include "core/base/json.h"

#include <algorithm>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "core/base/status.h"

namespace roam {

absl::StatusOr<Json> ParseJson(std::string_view text) {
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    if (depth > kMaxNesting) throw std::length_error("nested too deeply");
    return true;
  };
  try {
    return Json::parse(text, limit_depth);
  } catch (const Json::parse_error& error) {
    const std::string_view before = text.substr(0, error.byte - 1);
    return BadInput("not valid JSON at byte ", error.byte, ", on line ",
                    1 + std::ranges::count(before, '\n'));
  } catch (const std::exception& error) {
    return BadInput("not valid JSON: ", error.what());
  }
}

}  // namespace roam
