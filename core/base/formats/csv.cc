#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/formats/table.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr size_t kMostLinesNamed = 5;

struct Line {
  int64_t number;
  std::string_view text;
};

using Fields = std::vector<std::string>;

// How R, pandas and spreadsheets write a missing value.
bool IsMissing(std::string_view field) {
  static const std::set<std::string_view> kMarkers = {"NA",    "N/A",     "<NA>",  "null",
                                                      "NULL",  "None",    "#N/A",  "#DIV/0!",
                                                      "#NUM!", "#VALUE!", "#REF!", "#NAME?"};
  return kMarkers.contains(field);
}

// The lines that hold more than separators or a comment.
std::vector<Line> FilledLines(std::string_view text) {
  const char line_break = absl::StrContains(text, '\n') ? '\n' : '\r';
  std::vector<Line> lines;
  int64_t number = 0;
  for (const std::string_view line : absl::StrSplit(text, line_break)) {
    ++number;
    const std::string_view content = absl::StripAsciiWhitespace(line);
    const bool empty = content.find_first_not_of(" \t,;\"") == std::string_view::npos;
    const bool comment =
        content.starts_with('#') && !IsMissing(content.substr(0, content.find_first_of(" \t,;")));
    if (!empty && !comment) lines.push_back({.number = number, .text = line});
  }
  return lines;
}

Fields Split(std::string_view line, char separator) {
  Fields fields(1);
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') {
      quoted = !quoted;
    } else if (c == separator && !quoted) {
      fields.emplace_back();
    } else {
      fields.back() += c;
    }
  }
  for (std::string& field : fields) absl::StripAsciiWhitespace(&field);
  if (separator == ' ') std::erase(fields, "");
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

// Judged from a line in the middle, which is neither a title nor a footer.
char FindSeparator(const std::vector<Line>& lines) {
  const std::string_view line = lines[lines.size() / 2].text;
  if (absl::StrContains(line, ';')) return ';';
  for (const char separator : {'\t', ',', ' '}) {
    if (Split(line, separator).size() > 1) return separator;
  }
  return ',';
}

std::optional<double> ParseNumber(std::string_view field, char separator) {
  double value = 0;
  if (absl::SimpleAtod(field, &value)) return value;
  if (IsMissing(field)) return NAN;
  const std::string plain =
      absl::StrReplaceAll(field, {{"\u2212", "-"}, {",", separator == ',' ? "," : "."}});
  if (absl::SimpleAtod(plain, &value)) return value;
  return std::nullopt;
}

bool CountsFromZero(std::span<const std::string> fields) {
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i] != absl::StrCat(i)) return false;
  }
  return true;
}

// Turns the lines into rows, and remembers what it takes to blame one.
class CsvReader {
 public:
  CsvReader(std::string_view file_name, char separator)
      : file_name_(file_name), separator_(separator) {}

  absl::Status Add(const Line& line) {
    Fields fields = Split(line.text, separator_);
    if (table_.rows == 0 && IsHeader(fields)) {
      header_ = std::move(fields);
      return absl::OkStatus();
    }
    if (table_.rows == 0) {
      width_ = std::ssize(header_.size() > 1 ? header_ : fields);
      if (header_.empty() && width_ > 1 && CountsFromZero(fields)) {
        Warn(file_name_, ":", line.number,
             ": taking this row for a point; remove it if it numbers the columns");
      }
    }
    if (std::ssize(fields) != width_) {
      return Error(line, Counted(std::ssize(fields), "value"), "; expected ", width_,
                   ", as in the ", header_.size() > 1 ? "header" : "first row");
    }
    if (header_.size() > 1 && header_[0].empty()) fields.erase(fields.begin());
    table_.columns = std::ssize(fields);
    has_decimal_point_ = has_decimal_point_ || absl::StrContains(line.text, '.');
    bool finite = true;
    for (size_t column = 0; column < fields.size(); ++column) {
      const std::optional<double> value = ParseNumber(fields[column], separator_);
      if (!value) {
        return Error(line, "column ", column + 1, " is ", Quoted(fields[column]),
                     "; expected a number");
      }
      finite = finite && std::isfinite(*value);
      table_.values.push_back(*value);
    }
    if (!finite) non_finite_lines_.push_back(line.number);
    ++table_.rows;
    return absl::OkStatus();
  }

  absl::StatusOr<Table> Finish() && {
    if (table_.values.empty()) return BadInput(file_name_, ": there is no row of numbers");
    if (separator_ == ',' && header_.size() == 1 && table_.columns == 2 && !has_decimal_point_) {
      return BadInput(file_name_,
                      ": this may be one column with decimal commas, or two of whole numbers; use "
                      "decimal points, or name both columns");
    }
    if (non_finite_lines_.empty()) return std::move(table_);
    const size_t total = non_finite_lines_.size();
    non_finite_lines_.resize(std::min(total, kMostLinesNamed));
    return BadInput(
        file_name_, ":", non_finite_lines_[0], ": NaN or infinity in line ",
        absl::StrJoin(non_finite_lines_, ", line "),
        total > kMostLinesNamed ? absl::StrCat(" and ", total - kMostLinesNamed, " more") : "",
        "; expected finite numbers");
  }

 private:
  // A row of text alone, or the column numbers that pandas writes for want of names.
  bool IsHeader(const Fields& fields) const {
    if (std::ranges::none_of(fields, [&](const std::string& field) {
          return ParseNumber(field, separator_).has_value();
        })) {
      return true;
    }
    return header_.empty() && fields[0].empty() && CountsFromZero(std::span(fields).subspan(1));
  }

  template <typename... Parts>
  absl::Status Error(const Line& line, const Parts&... parts) const {
    return BadInput(file_name_, ":", line.number, ": ", parts...);
  }

  std::string_view file_name_;
  char separator_;
  Fields header_;
  int64_t width_ = 0;  // Row labels included.
  bool has_decimal_point_ = false;
  Table table_;
  std::vector<int64_t> non_finite_lines_;
};

}  // namespace

absl::StatusOr<Table> ParseCsv(std::string_view text, std::string_view file_name) {
  if (absl::StrContains(text, '\0')) {
    return BadInput(file_name, ": this is binary or UTF-16; expected .npy, or CSV saved as UTF-8");
  }
  const std::vector<Line> lines = FilledLines(absl::StripPrefix(text, "\xEF\xBB\xBF"));
  CsvReader reader(file_name, lines.empty() ? ',' : FindSeparator(lines));
  for (const Line& line : lines) ROAM_RETURN_IF_ERROR(reader.Add(line));
  return std::move(reader).Finish();
}

}  // namespace roam
