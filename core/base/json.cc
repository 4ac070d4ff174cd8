#include "core/base/json.h"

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
    return BadInput("not valid JSON at byte ", error.byte);
  } catch (const std::exception& error) {
    return BadInput("not valid JSON: ", error.what());
  }
}

}  // namespace roam
