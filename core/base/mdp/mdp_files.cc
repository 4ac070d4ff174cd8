#include "core/base/mdp/mdp_files.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/formats/bytes.h"
#include "core/base/formats/table.h"
#include "core/base/mdp/mdp_json.h"
#include "core/base/status.h"
#include "core/base/system/files.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr int kColumns = 4;
constexpr std::array<const char*, kColumns> kColumnNames = {"state", "action", "next state",
                                                            "probability"};

// Where each of kColumnNames stands.
using ColumnOrder = std::array<int, kColumns>;
constexpr ColumnOrder kUsualOrder = {0, 1, 2, 3};

int MeaningOf(std::string_view heading) {
  const std::string name = absl::AsciiStrToLower(absl::StripAsciiWhitespace(heading));
  if (name == "p" || absl::StrContains(name, "prob")) return 3;
  if (name == "to" || name == "s'" || absl::StrContains(name, "next")) return 2;
  if (name == "a" || absl::StrContains(name, "action")) return 1;
  return name == "s" || name == "from" || absl::StrContains(name, "state") ? 0 : -1;
}

// A header that names all four columns decides their order.
ColumnOrder FindOrder(std::string_view text) {
  constexpr size_t kHeaderBytes = 4096;
  for (const std::string_view line :
       absl::StrSplit(text.substr(0, kHeaderBytes), absl::ByAnyChar("\r\n"))) {
    const char* separators = line.find_first_of(",;\t") == line.npos ? " \"" : ",;\t\"";
    std::vector<int> meanings;
    for (const std::string_view heading :
         absl::StrSplit(line, absl::ByAnyChar(separators), absl::SkipWhitespace())) {
      meanings.push_back(MeaningOf(heading));
    }
    if (!std::ranges::is_permutation(meanings, kUsualOrder)) continue;
    ColumnOrder order{};
    for (int column = 0; column < kColumns; ++column) order[meanings[column]] = column;
    return order;
  }
  return kUsualOrder;
}

absl::StatusOr<FiniteMdp> FromRows(const Table& table, const ColumnOrder& order) {
  if (table.columns != kColumns) {
    return BadInput("there are ", Counted(table.columns, "column"), "; expected ",
                    absl::StrJoin(kColumnNames, ", "));
  }
  std::vector<MdpEntry> entries;
  int states = 0;
  int actions = 0;
  for (int64_t row = 0; row < table.rows; ++row) {
    const auto field = [&](int meaning) { return table.values[row * kColumns + order[meaning]]; };
    std::array<int, kColumns - 1> indices{};
    for (int i = 0; i < kColumns - 1; ++i) {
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

absl::StatusOr<FiniteMdp> FromNpy(std::string_view bytes) {
  ROAM_ASSIGN_OR_RETURN(NpyArray array, ParseNpyArray(bytes));
  const std::vector<int64_t>& shape = array.shape;
  if (shape.size() == 2 && shape[1] == kColumns) {
    return FromRows({.rows = shape[0], .columns = kColumns, .values = std::move(array.values)},
                    kUsualOrder);
  }
  if (shape.size() != 3 || shape[0] != shape[2] || shape[0] * shape[1] > kMaxMdpPairs) {
    return BadInput("its shape is (", absl::StrJoin(shape, ", "),
                    "); expected (states, actions, states), or (transitions, 4)",
                    shape.size() == 3 && shape[1] == shape[2]
                        ? "; if actions come first, save P.transpose(1, 0, 2)"
                        : "");
  }
  const auto states = static_cast<int>(shape[0]);
  const auto actions = static_cast<int>(shape[1]);
  std::vector<MdpEntry> entries;
  auto value = array.values.begin();
  for (int pair = 0; pair < states * actions; ++pair) {
    for (int next = 0; next < states; ++next, ++value) {
      if (*value != 0) entries.push_back({pair / actions, pair % actions, next, *value});
    }
  }
  return FiniteMdp::Make(states, actions, std::move(entries));
}

}  // namespace

absl::StatusOr<std::string> ReadMdpFile(const std::filesystem::path& path) {
  // "0," takes sixteen bytes once parsed.
  return ReadFile(path, UsableMemoryBytes() / 16);
}

absl::StatusOr<FiniteMdp> ParseMdp(std::string_view bytes, const std::string& file_name) {
  const auto named = [&](absl::StatusOr<FiniteMdp> mdp) -> absl::StatusOr<FiniteMdp> {
    ROAM_RETURN_IF_ERROR(InContext(file_name, mdp.status()));
    return mdp;
  };
  if (bytes.starts_with("PK\x03\x04")) {
    return named(BadInput("this is a zip archive (.npz, .xlsx); expected JSON, .npy or CSV"));
  }
  if (bytes.starts_with(kNpyMagic) || file_name.ends_with(".npy")) return named(FromNpy(bytes));
  if (absl::StrContains(bytes, '\0')) {
    return named(BadInput("this is binary or UTF-16; expected .npy, or JSON or CSV in UTF-8"));
  }
  const std::string_view text = absl::StripPrefix(bytes, "\xEF\xBB\xBF");
  const std::string_view content = absl::StripLeadingAsciiWhitespace(text);
  if (content.starts_with('{') || content.starts_with('[') || file_name.ends_with(".json")) {
    return named(ParseMdpJson(bytes));
  }
  ROAM_ASSIGN_OR_RETURN(const Table table, ParseCsv(text, file_name));
  return named(FromRows(table, FindOrder(text)));
}

absl::StatusOr<DescribedMdp> LoadMdp(const std::string& name_or_path) {
  if (std::optional<DescribedMdp> named = FindMdp(name_or_path)) return *std::move(named);
  std::error_code error;
  if (!std::filesystem::exists(name_or_path, error) && !error) return UnknownMdp(name_or_path);
  ROAM_ASSIGN_OR_RETURN(const std::string bytes, ReadMdpFile(name_or_path));
  ROAM_ASSIGN_OR_RETURN(FiniteMdp mdp, ParseMdp(bytes, name_or_path));
  return DescribedMdp{.mdp = std::move(mdp)};
}

std::string MdpHash(const FiniteMdp& mdp) {
  std::vector<double> numbers = mdp.initial();
  for (int pair = 0; pair < mdp.pairs(); ++pair) {
    for (const auto& [next, share] : mdp.Successors(pair / mdp.actions(), pair % mdp.actions())) {
      numbers.insert(numbers.end(), {static_cast<double>(pair), static_cast<double>(next), share});
    }
  }
  return absl::StrCat(absl::Hex(Checksum(AsBytes(numbers)), absl::kZeroPad8));
}

absl::Status UnknownMdp(const std::string& name_or_path) {
  if (name_or_path.find_first_of("./") != std::string::npos) {
    return BadInput("cannot read ", name_or_path, ": there is no such file");
  }
  return BadInput(Quoted(name_or_path), " is neither a file nor a named MDP; ",
                  Suggestion(name_or_path, MdpNames()));
}

}  // namespace roam
