#include "core/base/mdp/mdp_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/mdp/mdp_outcomes.h"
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

// In lower case. Letters and digits part at anything else, and before a capital: "nextState",
// "s_2".
std::set<std::string> WordsOf(std::string_view heading) {
  std::string spaced;
  for (size_t i = 0; i < heading.size(); ++i) {
    const char c = heading[i];
    const char before = i > 0 ? heading[i - 1] : ' ';
    if ((absl::ascii_isupper(c) && absl::ascii_islower(before)) ||
        absl::ascii_isdigit(c) != absl::ascii_isdigit(before)) {
      spaced += ' ';
    }
    spaced += absl::ascii_isalnum(c) ? absl::ascii_tolower(c) : ' ';
  }
  return absl::StrSplit(spaced, ' ', absl::SkipEmpty());
}

bool HasAny(const std::set<std::string>& words, std::initializer_list<const char*> wanted) {
  return std::ranges::any_of(wanted, [&](const char* word) { return words.contains(word); });
}

bool MeansDone(std::string_view heading) {
  return HasAny(WordsOf(heading), {"done", "terminated", "terminal"});
}

// A column that often stands beside the four.
bool IsExtra(std::string_view heading) {
  return MeansDone(heading) || absl::StrContainsIgnoreCase(heading, "reward");
}

// A place in kColumnNames.
int MeaningOf(std::string_view heading) {
  const std::string name = absl::AsciiStrToLower(absl::StripAsciiWhitespace(heading));
  const std::set<std::string> words = WordsOf(heading);
  const auto has = [&](std::string_view part) { return absl::StrContains(name, part); };
  if (IsExtra(heading)) return kUnknown;
  if (name == "p" || name.starts_with("p(") || has("prob")) return 3;
  if (name.ends_with('\'') || has("next") || has("new") || has("prime") ||
      HasAny(words, {"to", "end", "target", "destination", "dest", "dst", "successor"})) {
    return 2;
  }
  if (name == "a" || has("action")) return 1;
  return name == "s" || has("state") || HasAny(words, {"from", "start", "source", "src"})
             ? 0
             : kUnknown;
}

// As tools number the columns that nobody named: "0", "V1", "Column 1", "Var1".
bool OnlyNumbered(const std::vector<std::string>& headings) {
  return std::ranges::all_of(headings, [&](std::string_view heading) {
    const auto stem = [](std::string_view name) {
      return name.substr(0, name.find_last_not_of("0123456789") + 1);
    };
    return stem(heading) != heading && stem(heading) == stem(headings[0]);
  });
}

// The words of the comment that stands right above the numbers, as numpy.savetxt writes a header.
std::optional<std::vector<std::string>> CommentedHeadings(std::string_view csv) {
  std::string_view comment;
  for (std::string_view line :
       absl::StrSplit(csv, absl::ByAnyChar("\r\n"), absl::SkipWhitespace())) {
    line = absl::StripAsciiWhitespace(line);
    if (!absl::ConsumePrefix(&line, "#")) {
      if (comment.empty() || !absl::ascii_isdigit(line[0])) return std::nullopt;
      break;
    }
    comment = line;
  }
  const char* separators = comment.find_first_of(",;\t") == comment.npos ? " " : ",;\t";
  const std::string joined = absl::StrReplaceAll(
      absl::AsciiStrToLower(comment), {{"next state", "next_state"}, {"new state", "new_state"}});
  return absl::StrSplit(joined, absl::ByAnyChar(separators), absl::SkipWhitespace());
}

// Nothing unless the headings tell all four columns apart.
std::optional<ColumnOrder> OrderOf(const std::vector<std::string>& headings) {
  std::vector<int> meanings(headings.size());
  std::ranges::transform(headings, meanings.begin(), MeaningOf);
  // Of four columns, three names settle the last.
  const bool one_left = meanings.size() == kMdpColumns &&
                        std::ranges::count(meanings, kUnknown) == 1 &&
                        std::ranges::none_of(headings, IsExtra);
  ColumnOrder order{};
  for (int meaning = 0; meaning < kMdpColumns; ++meaning) {
    const auto count = std::ranges::count(meanings, meaning);
    if (count > 1 || (count == 0 && !one_left)) return std::nullopt;
    const auto found = std::ranges::find(meanings, count == 1 ? meaning : kUnknown);
    order[meaning] = static_cast<int>(found - meanings.begin());
  }
  return order;
}

// One for each column, or none.
absl::StatusOr<std::vector<std::string>> HeadingsOf(const Table& table, std::string_view csv) {
  std::optional<std::vector<std::string>> commented = CommentedHeadings(csv);
  if (!commented) return OnlyNumbered(table.names) ? std::vector<std::string>() : table.names;
  std::set<int> meanings;
  for (const std::string& word : *commented) meanings.insert(MeaningOf(word));
  meanings.erase(kUnknown);
  const bool fits = std::ssize(*commented) == table.columns;
  // Any other comment is a title.
  if (meanings.size() < (fits ? 2U : 3U)) return std::vector<std::string>();
  if (fits) return *std::move(commented);
  return BadInput("the header ", Quoted(absl::StrJoin(*commented, " ")), " has ",
                  Counted(std::ssize(*commented), "name"), " for ",
                  Counted(table.columns, "column"));
}

absl::StatusOr<ColumnOrder> FindOrder(const std::vector<std::string>& headings, int64_t columns) {
  if (headings.empty() && columns == kMdpColumns) return ColumnOrder{0, 1, 2, 3};
  if (headings.empty() || columns < kMdpColumns) {
    return BadInput("there are ", Counted(columns, "column"), "; expected ",
                    absl::StrJoin(kColumnNames, ", "),
                    columns > kMdpColumns ? ", or a header that names these four once each" : "");
  }
  if (const std::optional<ColumnOrder> order = OrderOf(headings)) return *order;
  return BadInput("the header ", Quoted(absl::StrJoin(headings, ",")),
                  " does not say which column is which; name them state, action, next_state and "
                  "probability, once each and in any order");
}

}  // namespace

absl::StatusOr<FiniteMdp> MdpFromRows(const Table& table, std::string_view csv) {
  ROAM_ASSIGN_OR_RETURN(const std::vector<std::string> headings, HeadingsOf(table, csv));
  ROAM_ASSIGN_OR_RETURN(const ColumnOrder order, FindOrder(headings, table.columns));
  std::optional<int> done_column;
  for (int column = 0; column < std::ssize(headings); ++column) {
    if (std::ranges::count(order, column) > 0) continue;
    if (!done_column && MeansDone(headings[column])) {
      done_column = column;
    } else {
      Warn("ignoring the MDP's column ", Quoted(absl::StripAsciiWhitespace(headings[column])));
    }
  }
  std::vector<Outcome> outcomes;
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
    outcomes.push_back(
        {.entry = {state, action, next, field(3)},
         .done = done_column && table.values[row * table.columns + *done_column] != 0});
  }
  return MdpFromOutcomes(outcomes);
}

}  // namespace roam
