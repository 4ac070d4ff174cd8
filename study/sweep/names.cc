#include "study/sweep/names.h"

#include <algorithm>
#include <set>

#include "absl/crc/crc32c.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr size_t kLongestFolderName = 100;

// "3..5", "08..11" or "a,b".
absl::StatusOr<std::vector<std::string>> Choices(std::string_view inside) {
  std::vector<std::string> words = absl::StrSplit(inside, ',');
  for (std::string& word : words) absl::StripAsciiWhitespace(&word);
  if (words.size() > 1) return words;
  const std::pair<std::string, std::string> ends =
      absl::StrSplit(words[0], absl::MaxSplits("..", 1));
  int64_t first = 0;
  int64_t last = 0;
  if (!absl::SimpleAtoi(ends.first, &first) || !absl::SimpleAtoi(ends.second, &last) || first < 0 ||
      last < first || last - first >= static_cast<int64_t>(kMostJobs)) {
    return BadInput("expected a rising range such as 0..9, of at most ", kMostJobs, ", got ",
                    Quoted(inside));
  }
  const int width = ends.first.starts_with('0') ? static_cast<int>(ends.first.size()) : 0;
  words.clear();
  for (int64_t i = 0; i <= last - first; ++i)
    words.push_back(absl::StrFormat("%0*d", width, first + i));
  return words;
}

absl::Status Expand(const std::string& done, std::string_view rest,
                    std::vector<std::string>& names) {
  const size_t open = rest.find('{');
  if (open == rest.npos) {
    if (names.size() == kMostJobs) return BadInput("expected at most ", kMostJobs, " names");
    names.push_back(absl::StrCat(done, rest));
    return absl::OkStatus();
  }
  const size_t close = rest.find('}', open);
  if (close == rest.npos) return BadInput("expected a '}' in ", Quoted(rest));
  ROAM_ASSIGN_OR_RETURN(const auto choices, Choices(rest.substr(open + 1, close - open - 1)));
  for (const std::string& choice : choices) {
    ROAM_RETURN_IF_ERROR(
        Expand(absl::StrCat(done, rest.substr(0, open), choice), rest.substr(close + 1), names));
  }
  return absl::OkStatus();
}

template <typename T>
std::vector<T> WithoutRepeats(std::vector<T> values) {
  std::set<T> seen;
  std::erase_if(values, [&](const T& value) { return !seen.insert(value).second; });
  return values;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ExpandBraces(const std::vector<std::string>& patterns) {
  std::vector<std::string> names;
  for (const std::string& pattern : patterns) ROAM_RETURN_IF_ERROR(Expand("", pattern, names));
  return WithoutRepeats(std::move(names));
}

absl::StatusOr<std::vector<int64_t>> ExpandSeeds(const std::vector<std::string>& words) {
  std::vector<std::string> patterns = words;
  for (std::string& word : patterns) {
    const bool several = absl::StrContains(word, "..") || absl::StrContains(word, ',');
    if (several && !word.starts_with('{')) word = absl::StrCat("{", word, "}");
  }
  ROAM_ASSIGN_OR_RETURN(const std::vector<std::string> numbers, ExpandBraces(patterns));
  std::vector<int64_t> seeds;
  for (const std::string& number : numbers) {
    if (!absl::SimpleAtoi(number, &seeds.emplace_back()) || seeds.back() < 0) {
      return BadInput("expected a count, a list of seeds, or a range such as 5..9, got ",
                      Quoted(number));
    }
  }
  if (seeds.empty()) return BadInput("expected at least one seed");
  return WithoutRepeats(std::move(seeds));
}

std::string FolderName(std::string_view name) {
  std::string folder;
  bool lossy = name.size() > kLongestFolderName;
  for (const char c : name.substr(0, kLongestFolderName)) {
    if (absl::ascii_isalnum(c) || (!folder.empty() && absl::StrContains("-_.=+,", c))) {
      folder += c;
      continue;
    }
    lossy |= folder.empty() || (c != ' ' && c != '/');
    if (!folder.empty() && !folder.ends_with('_')) folder += '_';
  }
  if (!lossy && !folder.empty()) return folder;
  if (!folder.empty() && !folder.ends_with('_')) folder += '_';
  return absl::StrFormat("%s%08x", folder, static_cast<uint32_t>(absl::ComputeCrc32c(name)));
}

}  // namespace roam
