#include "core/base/mdp/mdp_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr std::array<const char*, kMdpColumns> kColumnNames = {"state", "action", "next state",
                                                               "probability"};
constexpr int kUnknown = -1;

// Where each of kColumnNames stands.
using ColumnOrder = std::array<int, kMdpColumns>;

// A place in kColumnNames.
int MeaningOf(std::string_view heading) {
  const std::string name = absl::AsciiStrToLower(absl::StripAsciiWhitespace(heading));
  const auto has = [&](std::string_view part) { return absl::StrContains(name, part); };
  if (name == "p" || has("prob")) return 3;
  if (name == "to" || name.starts_with("to_") || name.starts_with("to ") || name.ends_with('\'') ||
      has("next") || has("new") || has("prime")) {
    return 2;
  }
  if (name == "a" || has("action")) return 1;
  return name == "s" || name == "from" || has("state") ? 0 : kUnknown;
}

// Nothing unless the headings tell all four columns apart.
std::optional<ColumnOrder> OrderOf(const std::vector<std::string_view>& headings) {
  std::vector<int> meanings(headings.size());
  std::ranges::transform(headings, meanings.begin(), MeaningOf);
  // Of four columns, three names settle the last.
  const bool one_left =
      meanings.size() == kMdpColumns && std::ranges::count(meanings, kUnknown) == 1;
  ColumnOrder order{};
  for (int meaning = 0; meaning < kMdpColumns; ++meaning) {
    const auto count = std::ranges::count(meanings, meaning);
    if (count > 1 || (count == 0 && !one_left)) return std::nullopt;
    const auto found = std::ranges::find(meanings, count == 1 ? meaning : kUnknown);
    order[meaning] = static_cast<int>(found - meanings.begin());
  }
  return order;
}

absl::StatusOr<ColumnOrder> FindOrder(std::string_view csv, int64_t columns) {
  constexpr size_t kHeaderBytes = 4096;
  for (const std::string_view line :
       absl::StrSplit(csv.substr(0, kHeaderBytes), absl::ByAnyChar("\r\n"))) {
    const char* separators = line.find_first_of(",;\t") == line.npos ? " \"" : ",;\t\"";
    const std::vector<std::string_view> headings =
        absl::StrSplit(line, absl::ByAnyChar(separators), absl::SkipWhitespace());
    const std::optional<ColumnOrder> order = OrderOf(headings);
    if (!order || std::ssize(headings) != columns) continue;
    for (int column = 0; column < columns; ++column) {
      if (std::ranges::count(*order, column) > 0) continue;
      Warn("ignoring the MDP's column ", Quoted(absl::StripAsciiWhitespace(headings[column])));
    }
    return *order;
  }
  if (columns == kMdpColumns) return ColumnOrder{0, 1, 2, 3};
  return BadInput("there are ", Counted(columns, "column"), "; expected ",
                  absl::StrJoin(kColumnNames, ", "),
                  columns > kMdpColumns ? ", or a header that names these four once each" : "");
}

}  // namespace

absl::StatusOr<FiniteMdp> MdpFromRows(const Table& table, std::string_view csv) {
  ROAM_ASSIGN_OR_RETURN(const ColumnOrder order, FindOrder(csv, table.columns));
  std::vector<MdpEntry> entries;
  int states = 0;
  int actions = 0;
  for (int64_t row = 0; row < table.rows; ++row) {
    const auto field = [&](int meaning) {
      return table.values[row * table.columns + order[meaning]];
    };
    std::array<int, kMdpColumns - 1> indices{};
    for (int i = 0; i < kMdpColumns - 1; ++i) {
      if (field(i) < 0 || field(i) >= kMaxMdpStates || field(i) != std::floor(field(i))) {
        return BadInput("row ", row + 1, " of the numbers: the ", kColumnNames[i], " is ", field(i),
                        "; expected a whole number from 0 to ", kMaxMdpStates - 1);
      }
      indices[i] = static_cast<int>(field(i));
    }
    const auto [state, action, next] = indices;
    entries.push_back({state, action, next, field(3)});
    states = std::max({states, state + 1, next + 1});
    actions = std::max(actions, action + 1);
  }
  return FiniteMdp::Make(states, actions, std::move(entries));
}

}  // namespace roam
