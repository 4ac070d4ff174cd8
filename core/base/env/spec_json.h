#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/env/spec.h"

namespace roam {

// The content of a run folder's spec.json, which leaves out the advice to a new run.
std::string SpecToJson(const EnvSpec& spec);
absl::StatusOr<EnvSpec> SpecFromJson(std::string_view text);

// Names the first place where a server's spec departs from the run's. Tasks and facts about the
// server are not compared, nor is the shape that equal bounds are given in, so that a run outlives
// an upgrade.
std::optional<std::string> SpecDifference(const EnvSpec& of_run, const EnvSpec& of_server);

}  // namespace roam
