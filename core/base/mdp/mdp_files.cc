#include "core/base/mdp/mdp_files.h"

#include <filesystem>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/base/formats/bytes.h"
#include "core/base/formats/table.h"
#include "core/base/mdp/mdp_json.h"
#include "core/base/mdp/mdp_rows.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

absl::StatusOr<FiniteMdp> FromNpy(std::string_view bytes) {
  ROAM_ASSIGN_OR_RETURN(NpyArray array, ParseNpyArray(bytes));
  const std::vector<int64_t>& shape = array.shape;
  if (shape.size() == 2 && shape[1] == kMdpColumns) {
    return MdpFromRows(
        {.rows = shape[0], .columns = kMdpColumns, .values = std::move(array.values)});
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

absl::StatusOr<FiniteMdp> ParseMdp(std::string_view bytes, const std::string& file_name) {
  const auto named = [&](absl::StatusOr<FiniteMdp> mdp) -> absl::StatusOr<FiniteMdp> {
    ROAM_RETURN_IF_ERROR(InContext(file_name, mdp.status()));
    return mdp;
  };
  if (bytes.starts_with(kZipMagic)) {
    return named(BadInput("this is a zip archive (.npz, .xlsx); expected JSON, .npy or CSV"));
  }
  if (bytes.starts_with(kNpyMagic) || file_name.ends_with(".npy")) return named(FromNpy(bytes));
  const absl::StatusOr<std::string> decoded = DecodeText(bytes);
  if (!decoded.ok()) return named(decoded.status());
  const std::string& text = *decoded;
  if (absl::StrContains(text, '\0')) {
    return named(BadInput("this is binary; expected .npy, JSON or CSV"));
  }
  const std::string_view content = absl::StripLeadingAsciiWhitespace(text);
  if (content.starts_with('{') || content.starts_with('[') || file_name.ends_with(".json")) {
    return named(ParseMdpJson(text));
  }
  ROAM_ASSIGN_OR_RETURN(const Table table, ParseCsv(text, file_name, {}, TextColumns::kLeaveOut));
  return named(MdpFromRows(table, text));
}

absl::StatusOr<DescribedMdp> LoadMdp(const std::string& name_or_path) {
  if (std::optional<DescribedMdp> named = FindMdp(name_or_path)) return *std::move(named);
  std::error_code error;
  if (!std::filesystem::exists(name_or_path, error) && !error) return UnknownMdp(name_or_path);
  ROAM_ASSIGN_OR_RETURN(const std::string bytes, ReadDataFile(name_or_path));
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
