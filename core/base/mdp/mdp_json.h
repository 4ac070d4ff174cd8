#pragma once

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/json.h"
#include "core/base/mdp/finite_mdp.h"

namespace roam {

// Reads {"transitions": P[state][action][next], "initial": [...]}, or the bare P, which may also be
// Gymnasium's env.P. `initial` may be left out, or be one state. Errors are InvalidArgument and
// name the place.
absl::StatusOr<FiniteMdp> ParseMdpJson(std::string_view text);

// A list of `size` numbers. `place` leads any error, and `each` is what a number stands for.
absl::StatusOr<std::vector<double>> ReadNumberList(const Json& list, int size,
                                                   std::string_view place, std::string_view each);

}  // namespace roam
