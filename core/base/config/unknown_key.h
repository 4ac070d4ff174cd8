#pragma once

#include <string>

#include "absl/status/status.h"
#include "core/base/json.h"

namespace roam {

// A KeyError() for the first key of `given` that `known` lacks, with the likeliest thing meant.
// Both trees stand at `key`.
absl::Status FindUnknownKey(const Json& given, const Json& known, const std::string& key);

}  // namespace roam
