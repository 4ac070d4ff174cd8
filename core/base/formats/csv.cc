#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/base/formats/csv_layout.h"
#include "core/base/formats/csv_numbers.h"
#include "core/base/formats/table.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr size_t kMostLinesNamed = 5;

// Turns some columns of the rows into numbers, and remembers what it takes to blame a line.
class CsvReader {
 public:
  CsvReader(std::string_view file_name, const CsvLayout& layout, std::vector<int64_t> columns)
      : file_name_(file_name),
        layout_(layout),
        columns_(std::move(columns)),
        mark_(layout.separator) {}

  void Observe(const CsvLine& line) {
    const CsvFields fields = SplitFields(line.text, layout_.separator);
    for (size_t i = layout_.labels; i < fields.size(); ++i) mark_.Observe(ReadNumber(fields[i]));
  }

  absl::Status Add(const CsvLine& line) {
    const CsvFields fields = SplitFields(line.text, layout_.separator);
    // Empty fields at the end of a row are gone, which matters only if they are wanted.
    if (std::ssize(fields) > layout_.width ||
        std::ssize(fields) <= layout_.labels + std::ranges::max(columns_)) {
      return Error(line, Counted(std::ssize(fields), "value"), "; expected ", layout_.width,
                   ", as in the ", layout_.names.empty() ? "first row" : "header");
    }
    bool finite = true;
    for (const int64_t column : columns_) {
      const std::string& field = fields[layout_.labels + column];
      const NumberReadings readings = ReadNumber(field);
      const std::optional<double> value = mark_.Choose(readings, field);
      if (!value) {
        return Error(line, "column ", column + 1, " is ", Quoted(field), Explain(readings));
      }
      finite = finite && std::isfinite(*value);
      values_.push_back(*value);
    }
    if (!finite) non_finite_lines_.push_back(line.number);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<double>> Finish() && {
    if (non_finite_lines_.empty()) return std::move(values_);
    const size_t total = non_finite_lines_.size();
    non_finite_lines_.resize(std::min(total, kMostLinesNamed));
    return BadInput(
        file_name_, ":", non_finite_lines_[0], ": NaN or infinity in line ",
        absl::StrJoin(non_finite_lines_, ", line "),
        total > kMostLinesNamed ? absl::StrCat(" and ", total - kMostLinesNamed, " more") : "",
        "; expected finite numbers");
  }

 private:
  static std::string Explain(const NumberReadings& readings) {
    if (!readings.with_point || !readings.with_comma) return "; expected a number";
    return absl::StrCat(", which may be ", *readings.with_point, " or ", *readings.with_comma,
                        "; use decimal points, and no mark between thousands");
  }

  template <typename... Parts>
  absl::Status Error(const CsvLine& line, const Parts&... parts) const {
    return BadInput(file_name_, ":", line.number, ": ", parts...);
  }

  std::string_view file_name_;
  const CsvLayout& layout_;
  std::vector<int64_t> columns_;
  DecimalMark mark_;
  std::vector<double> values_;
  std::vector<int64_t> non_finite_lines_;
};

// A column of numbers in a form that cannot be read has digits, and must be refused.
bool HoldsOnlyWords(const CsvLayout& layout, int64_t column) {
  bool any_word = false;
  for (const CsvLine& line : layout.rows) {
    const CsvFields fields = SplitFields(line.text, layout.separator);
    if (layout.labels + column >= std::ssize(fields)) continue;
    const std::string& field = fields[layout.labels + column];
    if (field.empty() || IsMissing(field)) continue;
    if (ReadNumber(field).any() || std::ranges::any_of(field, absl::ascii_isdigit)) return false;
    any_word = true;
  }
  return any_word;
}

// Columns without names get their numbers, so that those stay true.
void LeaveOutText(CsvLayout& layout, std::vector<int64_t>& columns) {
  std::vector<int64_t> kept = columns;
  std::erase_if(kept, [&](int64_t column) { return HoldsOnlyWords(layout, column); });
  if (kept.empty() || kept == columns) return;
  for (const int64_t column : columns) {
    if (column == std::ssize(layout.names)) layout.names.push_back(absl::StrCat(column));
    if (!std::ranges::binary_search(kept, column))
      Log("leaving out the column of text ", Quoted(layout.names[column]));
  }
  columns = std::move(kept);
}

}  // namespace

absl::StatusOr<Table> ParseCsv(std::string_view bytes, std::string_view file_name,
                               std::span<const std::string> columns, TextColumns text_columns) {
  const absl::StatusOr<std::string> text = DecodeText(bytes);
  ROAM_RETURN_IF_ERROR(InContext(file_name, text.status()));
  if (absl::StrContains(*text, '\0'))
    return BadInput(file_name, ": this is binary; expected text, or an array that NumPy saved");
  ROAM_ASSIGN_OR_RETURN(CsvLayout layout, FindLayout(*text, file_name, columns.size() == 2));
  absl::StatusOr<std::vector<int64_t>> chosen =
      FindColumns(columns, layout.names, layout.width - layout.labels);
  ROAM_RETURN_IF_ERROR(InContext(file_name, chosen.status()));
  if (columns.empty() && text_columns == TextColumns::kLeaveOut) LeaveOutText(layout, *chosen);

  CsvReader reader(file_name, layout, *chosen);
  // Only a file with commas inside its fields leaves the decimal mark in doubt.
  if (absl::StrContains(*text, layout.separator == ',' ? '"' : ',')) {
    for (const CsvLine& line : layout.rows) reader.Observe(line);
  }
  for (const CsvLine& line : layout.rows) ROAM_RETURN_IF_ERROR(reader.Add(line));
  Table table{.rows = std::ssize(layout.rows),
              .columns = std::ssize(*chosen),
              .had_row_labels = layout.labels > 0};
  ROAM_ASSIGN_OR_RETURN(table.values, std::move(reader).Finish());
  if (layout.names.empty()) return table;
  for (const int64_t column : *chosen) table.names.push_back(layout.names[column]);
  return table;
}

}  // namespace roam
