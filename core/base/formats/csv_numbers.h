#pragma once

#include <optional>
#include <string_view>

namespace roam {

// A field read both ways: 1,052 is 1052 with a decimal point, and 1.052 with a decimal comma.
struct NumberReadings {
  std::optional<double> with_point;
  std::optional<double> with_comma;

  bool any() const { return with_point || with_comma; }
};

// A missing value is NaN, and booleans are 0 and 1.
NumberReadings ReadNumber(std::string_view field);

// How R, pandas and spreadsheets write a missing value.
bool IsMissing(std::string_view field);

// Learns a file's decimal mark from the fields that can only be read one way.
class DecimalMark {
 public:
  // Spreadsheets separate with semicolons where the comma is the decimal mark.
  explicit DecimalMark(char separator) : semicolons_(separator == ';') {}

  void Observe(const NumberReadings& readings);

  // Nothing if there is no reading, or if there are two and the file does not tell.
  std::optional<double> Choose(const NumberReadings& readings, std::string_view field) const;

 private:
  bool semicolons_;
  bool seen_point_ = false;
  bool seen_comma_ = false;
};

}  // namespace roam
