#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/base/json.h"

namespace roam {

struct Difference {
  std::string key;
  std::string before;  // As short text.
  std::string after;
};

// The first key at which two trees differ, passing over `ignored` keys and all below them.
std::optional<Difference> FirstDifference(const Json& before, const Json& after,
                                          const std::set<std::string>& ignored);

}  // namespace roam
