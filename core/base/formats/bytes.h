#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "absl/crc/crc32c.h"

namespace roam {

static_assert(std::endian::native == std::endian::little, "files and the wire are little-endian");

template <typename Array>
std::string_view AsBytes(const Array& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Fills `values` from `bytes`, unless their sizes differ.
template <typename Array>
[[nodiscard]] bool FromBytes(std::string_view bytes, Array& values) {
  const auto target = std::as_writable_bytes(std::span(values));
  if (bytes.size() != target.size()) return false;
  if (!bytes.empty()) std::memcpy(target.data(), bytes.data(), bytes.size());
  return true;
}

// The value at the start of `bytes`, which must be long enough.
template <typename T>
T Load(std::string_view bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), sizeof value);  // NOLINT(bugprone-suspicious-stringview-*)
  return value;
}

inline uint32_t Checksum(std::string_view bytes) {
  return static_cast<uint32_t>(absl::ComputeCrc32c(bytes));
}

}  // namespace roam
