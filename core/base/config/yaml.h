#pragma once

#include <map>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "absl/status/statusor.h"
#include "core/base/json.h"

namespace roam {

struct ParsedYaml {
  Json root;
  std::map<std::string, int> lines;  // From each key, such as "env.cmps[0].name", to its line.
};

// Unquoted scalars become numbers, booleans or null where they read as such.
// InvalidArgument, led by "source:line", on bad syntax, a duplicate key, a second document, nesting
// beyond kMaxNesting, or aliases that expand without bound.
absl::StatusOr<ParsedYaml> ParseYaml(std::string_view text, std::string_view source);

// YAML that ParseYaml() reads back to the same tree.
std::string ToYaml(const Json& root);

}  // namespace roam
