#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <span>
#include <vector>

namespace roam {

// MKL may round differently at another alignment, so all that it reads starts on a cache line.
template <typename T>
struct CacheLineAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming)
  static constexpr std::align_val_t kAlignment{64};

  CacheLineAllocator() = default;
  template <typename U>
  explicit CacheLineAllocator(const CacheLineAllocator<U>& /*other*/) {}

  // NOLINTBEGIN(readability-identifier-naming)
  T* allocate(size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), kAlignment));
  }
  void deallocate(T* data, size_t /*count*/) { ::operator delete(data, kAlignment); }
  // NOLINTEND(readability-identifier-naming)
  bool operator==(const CacheLineAllocator&) const = default;
};

using Floats = std::vector<float, CacheLineAllocator<float>>;

// Rows `first` to `first + count` of a dense row-major matrix.
template <typename Matrix>
auto Rows(Matrix& matrix, int64_t width, int64_t first, int64_t count = 1) {
  return std::span(matrix).subspan(first * width, count * width);
}

// The index of the first NaN or infinity.
inline std::optional<int64_t> FirstNonFinite(std::span<const float> values) {
  const auto found = std::ranges::find_if(values, [](float x) { return !std::isfinite(x); });
  if (found == values.end()) return std::nullopt;
  return found - values.begin();
}

constexpr int64_t CeilDiv(int64_t total, int64_t part) { return (total + part - 1) / part; }

}  // namespace roam
