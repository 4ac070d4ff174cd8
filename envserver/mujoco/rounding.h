#pragma once

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"

namespace roam {

// To so many significant digits, so that a derived setting reads well in a config.
inline double ToDigits(double value, int digits) {
  double rounded = 0;
  return absl::SimpleAtod(absl::StrFormat("%.*g", digits, value), &rounded) ? rounded : value;
}

}  // namespace roam
