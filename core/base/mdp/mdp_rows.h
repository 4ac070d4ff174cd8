#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/formats/table.h"
#include "core/base/mdp/finite_mdp.h"

namespace roam {

inline constexpr int kMdpColumns = 4;

// Reads rows of (state, action, next state, probability). A header may put the four in another
// order and among other columns, of which `done` counts too; one that does not tell them apart is
// refused. `csv` is the text that the table came from, if any, where the header may be a comment.
absl::StatusOr<FiniteMdp> MdpFromRows(const Table& table, std::string_view csv = {});

}  // namespace roam
