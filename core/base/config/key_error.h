#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace roam {

// "rollout" and "horizon" give "rollout.horizon"; "env.cmps" and 1 give "env.cmps[1]".
std::string ChildKey(std::string_view parent, std::string_view name);
std::string ChildKey(std::string_view parent, size_t index);

// InvalidArgument reading "key: problem". It also carries the key, across gRPC too, so that whoever
// holds the config file can add the line.
absl::Status KeyError(std::string_view key, std::string_view problem);

// The key of a KeyError().
std::optional<std::string> BlamedKey(const absl::Status& status);
absl::Status Blame(std::string_view key, absl::Status status);

}  // namespace roam
