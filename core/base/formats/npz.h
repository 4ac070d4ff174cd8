#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/formats/table.h"

struct zip;

namespace roam {

struct NamedArray {
  std::string name;
  std::string_view type;  // As NumPy names it, such as "<f4".
  std::vector<int64_t> shape;
  std::string_view bytes;  // Row-major. Borrowed.
};

// Writes what numpy.savez_compressed would, atomically. Equal arrays give equal bytes.
absl::Status WriteNpz(const std::filesystem::path& path, const std::vector<NamedArray>& arrays);

// The arrays of a .npz file. Errors are InvalidArgument. For one thread at a time.
class NpzReader {
 public:
  // `bytes` must outlive it.
  static absl::StatusOr<NpzReader> Open(std::string_view bytes);

  std::vector<std::string> Names() const;
  absl::StatusOr<NpyArray> Read(const std::string& name, bool may_be_empty = false) const;

 private:
  explicit NpzReader(zip* archive);

  std::unique_ptr<zip, void (*)(zip*)> archive_;
};

}  // namespace roam
