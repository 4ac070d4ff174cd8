#pragma once

#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "absl/status/statusor.h"

namespace roam {

// Objects keep the order of their keys, so that files read as they were meant to.
using Json = nlohmann::ordered_json;

// The deepest nesting that any of roam's readers accepts.
inline constexpr int kMaxNesting = 32;

// Allocates nothing, so it can come before any parser.
bool IsNestedTooDeeply(std::string_view json);

// InvalidArgument on bad syntax or nesting beyond kMaxNesting.
absl::StatusOr<Json> ParseJson(std::string_view text);

}  // namespace roam
