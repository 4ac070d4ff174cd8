#include "core/base/text.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include <iconv.h>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"

namespace roam {
namespace {

constexpr size_t kLongestQuote = 60;
constexpr size_t kMostOptionsShown = 20;

// Insertions, deletions, substitutions and swaps of neighbours, ignoring case.
size_t EditDistance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return absl::ascii_tolower(a[i - 1]) == absl::ascii_tolower(b[j - 1]);
  };
  std::vector table(a.size() + 1, std::vector<size_t>(b.size() + 1));
  std::iota(table[0].begin(), table[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    table[i][0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      size_t& best = table[i][j];
      best = std::min(std::min(table[i - 1][j], table[i][j - 1]) + 1,
                      table[i - 1][j - 1] + (same(i, j) ? 0 : 1));
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        best = std::min(best, table[i - 2][j - 2] + 1);
      }
    }
  }
  return table[a.size()][b.size()];
}

}  // namespace

bool IsUtf8(std::string_view text) {
  try {
    return !nlohmann::json(text).dump().empty();
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
}

absl::StatusOr<std::string> DecodeText(std::string_view bytes) {
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF"))
    return std::string(absl::StripPrefix(bytes, "\xEF\xBB\xBF"));
  std::string text(bytes.size() / 2 * 3, '\0');
  char* from = const_cast<char*>(bytes.data());  // NOLINT(bugprone-suspicious-stringview-*)
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) return absl::InternalError("iconv lacks UTF-16");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0) return BadInput("its UTF-16 is damaged at byte ", bytes.size() - unread);
  text.resize(text.size() - room);
  return text;
}

std::string Quoted(std::string_view text) {
  const std::string_view shown = text.substr(0, kLongestQuote);
  return absl::StrCat("'",
                      IsUtf8(shown) ? absl::Utf8SafeCHexEscape(shown) : absl::CHexEscape(shown),
                      shown.size() < text.size() ? "..." : "", "'");
}

std::string Printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, [](char c) { return c != '\n' && absl::ascii_iscntrl(c); }, '?');
  return result;
}

std::optional<std::string> Nearest(std::string_view word, std::span<const std::string> options) {
  word = word.substr(0, kLongestQuote);
  std::optional<std::string> nearest;
  size_t least = word.size() / 3 + 2;
  for (const std::string& option : options) {
    size_t distance = EditDistance(word, option);
    if (distance >= std::max(word.size(), option.size())) continue;
    if (word.size() > 2 && option.find(word) != std::string::npos) {
      distance = std::min<size_t>(distance, 2);
    }
    if (distance < least) {
      least = distance;
      nearest = option;
    }
  }
  return nearest;
}

std::string Suggestion(std::string_view word, std::span<const std::string> options) {
  if (const auto nearest = Nearest(word, options)) {
    return absl::StrCat("did you mean ", Quoted(*nearest), "?");
  }
  if (options.empty()) return "there is none to choose from";
  const auto shown = options.first(std::min(options.size(), kMostOptionsShown));
  return absl::StrCat("expected one of ", absl::StrJoin(shown, ", "),
                      shown.size() < options.size() ? ", ..." : "");
}

std::string Counted(int64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string ByteSize(double bytes) {
  return bytes < 1e9 ? absl::StrFormat("%.0f MB", bytes / 1e6)
                     : absl::StrFormat("%.1f GB", bytes / 1e9);
}

}  // namespace roam
