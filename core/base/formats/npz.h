#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace roam {

struct NamedArray {
  std::string name;
  std::string_view type;  // As NumPy names it, such as "<f4".
  std::vector<int64_t> shape;
  std::string_view bytes;  // Row-major. Borrowed.
};

// Writes what numpy.savez_compressed would, atomically. Equal arrays give equal bytes.
absl::Status WriteNpz(const std::filesystem::path& path, const std::vector<NamedArray>& arrays);

}  // namespace roam
