#pragma once

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace roam {

// A line of EnvSpec::remarks. `key` is one within `env`.
inline std::string Remark(std::string_view key, const absl::AlphaNum& value, std::string_view why) {
  return absl::StrCat("env.", key, ": ", value, " (", why, ")");
}

}  // namespace roam
