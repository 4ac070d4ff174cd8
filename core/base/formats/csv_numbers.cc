#include "core/base/formats/csv_numbers.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace roam {
namespace {

// Such as 12,345,678, where `mark` is the comma.
bool IsInThousands(std::string_view whole, char mark) {
  if (whole.starts_with('-') || whole.starts_with('+')) whole.remove_prefix(1);
  const std::vector<std::string_view> groups = absl::StrSplit(whole, mark);
  if (groups[0].empty() || groups[0].size() > 3 || groups[0][0] == '0') return false;
  return std::ranges::all_of(whole, [&](char c) { return c == mark || absl::ascii_isdigit(c); }) &&
         std::all_of(groups.begin() + 1, groups.end(),
                     [](auto group) { return group.size() == 3; });
}

std::optional<double> ReadWith(std::string text, char decimal_mark, char thousands_mark) {
  const size_t decimals = std::min(text.find(decimal_mark), text.size());
  for (const char mark : {thousands_mark, ' '}) {
    if (!absl::StrContains(text, mark)) continue;
    if (text.rfind(mark) > decimals ||
        !IsInThousands(std::string_view(text).substr(0, decimals), mark)) {
      return std::nullopt;
    }
    std::erase(text, mark);
  }
  std::ranges::replace(text, decimal_mark, '.');
  double value = 0;
  return absl::SimpleAtod(text, &value) ? std::optional(value) : std::nullopt;
}

}  // namespace

bool IsMissing(std::string_view field) {
  static const std::set<std::string_view> kMarkers = {
      "NA",   "N/A",     "n/a",   "<NA>",    "null",  "NULL",  "None",
      "#N/A", "#DIV/0!", "#NUM!", "#VALUE!", "#REF!", "#NAME?"};
  return kMarkers.contains(field);
}

NumberReadings ReadNumber(std::string_view field) {
  const auto either_way = [](double value) {
    return NumberReadings{.with_point = value, .with_comma = value};
  };
  if (double value = 0; absl::SimpleAtod(field, &value)) {
    if (!absl::StrContains(field, '.')) return either_way(value);
    const bool three_decimals = field.size() - field.find('.') == 4;
    return {.with_point = value,
            .with_comma = three_decimals ? ReadWith(std::string(field), ',', '.') : std::nullopt};
  }
  if (IsMissing(field)) return either_way(NAN);
  if (absl::EqualsIgnoreCase(field, "true")) return either_way(1);
  if (absl::EqualsIgnoreCase(field, "false")) return either_way(0);
  std::string plain = absl::StrReplaceAll(
      field, {{"\u2212", "-"}, {"\u00A0", " "}, {"\u202F", " "}, {"\u2019", " "}, {"'", " "}});
  // The full-width forms of Japanese and Chinese keyboards are ASCII's, shifted.
  constexpr std::string_view kFullWidthLead = "\xEF\xBC";
  for (size_t at = 0; (at = plain.find(kFullWidthLead, at)) != plain.npos && at + 2 < plain.size();)
    plain.replace(at, 3, 1, static_cast<char>(plain[at + 2] - '\x80' + ' '));
  return {.with_point = ReadWith(plain, '.', ','), .with_comma = ReadWith(plain, ',', '.')};
}

void DecimalMark::Observe(const NumberReadings& readings) {
  seen_point_ = seen_point_ || (readings.with_point && !readings.with_comma);
  seen_comma_ = seen_comma_ || (readings.with_comma && !readings.with_point);
}

std::optional<double> DecimalMark::Choose(const NumberReadings& readings,
                                          std::string_view field) const {
  if (!readings.with_point) return readings.with_comma;
  if (!readings.with_comma || field.find_first_of(".,") == field.npos) return readings.with_point;
  if (seen_point_ != seen_comma_) return seen_point_ ? readings.with_point : readings.with_comma;
  if (seen_point_) return std::nullopt;
  if (absl::StrContains(field, '.')) return readings.with_point;
  return semicolons_ ? readings.with_comma : std::nullopt;
}

}  // namespace roam
