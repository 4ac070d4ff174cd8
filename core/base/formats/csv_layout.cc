#include "core/base/formats/csv_layout.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/formats/csv_numbers.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/text.h"

namespace roam {
namespace {

// The lines that hold more than separators or a comment.
std::vector<CsvLine> FilledLines(std::string_view text) {
  const char line_break = absl::StrContains(text, '\n') ? '\n' : '\r';
  std::vector<CsvLine> lines;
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

// Judged from a line in the middle, which is neither a title nor a footer.
char FindSeparator(const std::vector<CsvLine>& lines) {
  const std::string_view line = lines[lines.size() / 2].text;
  if (absl::StrContains(line, ';')) return ';';
  if (SplitFields(line, '\t').size() > 1) return '\t';
  const CsvFields words = SplitFields(line, ' ');
  const auto is_number = [](const std::string& word) {
    return !word.starts_with(',') && !word.ends_with(',') && ReadNumber(word).any();
  };
  // In "0,5 1,25" the commas lie within the numbers.
  if (words.size() > 1 && std::ranges::all_of(words, is_number)) return ' ';
  return SplitFields(line, ',').size() == 1 && words.size() > 1 ? ' ' : ',';
}

bool CountsFromZero(std::span<const std::string> fields) {
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i] != absl::StrCat(i)) return false;
  }
  return true;
}

// pandas leaves its index unnamed, and calls it "Unnamed: 0" once it has read that back.
int64_t CountLabels(const CsvFields& header) {
  const auto named = std::ranges::find_if_not(header, [](const std::string& name) {
    return name.empty() || name.starts_with("Unnamed: 0");
  });
  return named == header.end() ? 0 : named - header.begin();
}

// A row of text alone, or the column numbers that pandas writes after its index for want of names.
bool IsHeader(const CsvFields& fields, bool is_first) {
  if (std::ranges::none_of(fields, [](const auto& field) { return ReadNumber(field).any(); }))
    return true;
  const int64_t labels = CountLabels(fields);
  return is_first && labels > 0 && CountsFromZero(std::span(fields).subspan(labels));
}

// Without an index those numbers look like a point. But pandas writes no float as a whole number.
bool StartsWithColumnNumbers(const CsvLayout& layout, std::string_view file_name) {
  const CsvFields first = SplitFields(layout.rows[0].text, layout.separator);
  if (layout.rows.size() < 2 || !CountsFromZero(first)) return false;
  std::vector<bool> floats(first.size(), true);
  for (const CsvLine& line : std::span(layout.rows).subspan(1)) {
    const CsvFields fields = SplitFields(line.text, layout.separator);
    if (fields.size() != first.size()) return false;
    for (size_t i = 0; i < fields.size(); ++i)
      floats[i] = floats[i] && fields[i].find_first_of(".,eE") != std::string::npos;
  }
  const bool is_header = std::ranges::count(floats, true) > 0;
  if (is_header) {
    Log(file_name, ":", layout.rows[0].number, ": taking this row for the columns' numbers");
  } else if (first.size() > 1) {
    Warn(file_name, ":", layout.rows[0].number,
         ": taking this row for a point; remove it if it numbers the columns");
  }
  return is_header;
}

// R's header has no field for its row names, which are quoted or count from 1.
bool HasRowNames(const CsvLayout& layout, std::string_view header_line) {
  int64_t row = 0;
  return std::ranges::all_of(layout.rows, [&](const CsvLine& line) {
    const std::string_view text = absl::StripAsciiWhitespace(line.text);
    return text.starts_with(absl::StrCat(++row, std::string(1, layout.separator))) ||
           (header_line.starts_with('"') && text.starts_with('"') && !text.ends_with('"'));
  });
}

// numpy.savetxt writes its header as a comment. `above` is the text before the first row.
CsvFields NamesInComment(std::string_view above, char separator) {
  above = absl::StripAsciiWhitespace(above);
  above.remove_prefix(above.find_last_of("\r\n") + 1);
  if (!above.starts_with('#')) return {};
  CsvFields names = SplitFields(above.substr(1), separator);
  return IsHeader(names, /*is_first=*/false) ? names : CsvFields();
}

// No program writes a number as 04, nor a whole one as -0, so such a comma lies within a number.
bool CutsANumber(const CsvLine& line) {
  const std::vector<std::string_view> pieces = absl::StrSplit(line.text, ',');
  for (size_t i = 1; i < pieces.size(); ++i) {
    const std::string_view after = pieces[i];
    if (after.empty() || !absl::ascii_isdigit(after[0])) continue;
    if (after.size() > 1 && after[0] == '0' && absl::ascii_isdigit(after[1])) return true;
    if (pieces[i - 1] == "-0" && !absl::StrContains(after, '.')) return true;
  }
  return false;
}

// For files whose commas no header vouches for.
absl::Status SettleCommas(CsvLayout& layout, std::string_view file_name, bool wants_two_columns) {
  const std::vector<CsvLine>& rows = layout.rows;
  const auto cut = std::ranges::find_if(rows, CutsANumber);
  const bool one_number_each = std::ranges::all_of(rows, [](const CsvLine& line) {
    const std::string_view text = absl::StripAsciiWhitespace(line.text);
    return !text.starts_with(',') && !text.ends_with(',') && ReadNumber(text).any();
  });
  const auto has_two_fields = [](const CsvLine& line) {
    return std::ranges::count(line.text, ',') == 1;
  };
  if (wants_two_columns && std::ranges::all_of(rows, has_two_fields)) return absl::OkStatus();
  if (one_number_each && cut != rows.end()) {
    layout.separator = '\n';
  } else if (one_number_each && std::ranges::all_of(rows, has_two_fields)) {
    return BadInput(file_name,
                    ": this may be one column with decimal commas, or two of whole numbers; use "
                    "decimal points, or name both columns in a header");
  } else if (cut != rows.end() && std::ranges::none_of(rows, [](const CsvLine& line) {
               return absl::StrContains(line.text, '.');
             })) {
    return BadInput(file_name, ":", cut->number,
                    ": some commas may be decimal commas, or all may separate whole numbers; use "
                    "decimal points, or name every column in a header");
  }
  return absl::OkStatus();
}

}  // namespace

CsvFields SplitFields(std::string_view line, char separator) {
  CsvFields fields(1);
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

absl::StatusOr<CsvLayout> FindLayout(std::string_view text, std::string_view file_name,
                                     bool wants_two_columns) {
  CsvLayout layout;
  std::vector<CsvLine>& rows = layout.rows;
  rows = FilledLines(text);
  if (!rows.empty()) layout.separator = FindSeparator(rows);
  CsvFields header;
  std::string_view header_line;
  auto first = rows.begin();
  for (; first != rows.end(); ++first) {
    CsvFields fields = SplitFields(first->text, layout.separator);
    if (!IsHeader(fields, header.size() < 2)) break;
    header = std::move(fields);
    header_line = first->text;
  }
  rows.erase(rows.begin(), first);
  if (rows.empty()) return BadInput(file_name, ": there is no row of numbers");
  const std::string_view above = text.substr(0, rows[0].text.data() - text.data());
  if (layout.separator == ',' && header.size() < 2 && NamesInComment(above, ',').size() < 2)
    ROAM_RETURN_IF_ERROR(SettleCommas(layout, file_name, wants_two_columns));
  if (header.empty() && StartsWithColumnNumbers(layout, file_name)) {
    header = SplitFields(rows[0].text, layout.separator);
    rows.erase(rows.begin());
  }

  const size_t fields = SplitFields(rows[0].text, layout.separator).size();
  if (!header.empty() && header.size() + 1 == fields && HasRowNames(layout, header_line))
    header.insert(header.begin(), "");
  if (header.size() == 1 && fields > 1) header.clear();  // It is a title.
  if (header.size() == 1 && header[0] != "0" && std::ranges::any_of(header[0], absl::ascii_isdigit))
    Log(file_name, ": taking ", Quoted(header[0]), " for the column's name");
  layout.width = static_cast<int64_t>(header.empty() ? fields : header.size());
  layout.labels = CountLabels(header);
  layout.names.assign(header.begin() + layout.labels, header.end());
  for (const char separator : {layout.separator, ',', ' '}) {
    CsvFields names = NamesInComment(above, separator);
    if (layout.names.empty() && names.size() == fields) layout.names = std::move(names);
  }
  return layout;
}

}  // namespace roam
