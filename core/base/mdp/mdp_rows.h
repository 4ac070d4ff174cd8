#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/formats/table.h"
#include "core/base/mdp/finite_mdp.h"

namespace roam {

inline constexpr int kMdpColumns = 4;

// Reads rows of (state, action, next state, probability). `csv` is the text that the table came
// from, if any: a header there may put the four in another order, and among other columns.
absl::StatusOr<FiniteMdp> MdpFromRows(const Table& table, std::string_view csv = {});

}  // namespace roam
