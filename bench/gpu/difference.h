#pragma once

#include <cmath>
#include <cstddef>

namespace roam {

// |a - b| / |b|.
template <typename Array>
double RelativeError(const Array& a, const Array& b) {
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < b.size(); ++i) {
    error += std::pow(a[i] - b[i], 2);
    norm += std::pow(b[i], 2);
  }
  return std::sqrt(error / norm);
}

}  // namespace roam
