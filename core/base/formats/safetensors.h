#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace roam {

struct NamedTensor {
  std::vector<int64_t> shape;
  std::vector<float> values;  // Row-major.
  bool operator==(const NamedTensor&) const = default;
};

// A safetensors file of float32 tensors.
struct TensorFile {
  std::map<std::string, std::string> metadata;
  std::map<std::string, NamedTensor> tensors;

  // The metadata under `key` as a whole number. InvalidArgument if it is missing or negative.
  absl::StatusOr<int64_t> Count(const std::string& key) const;
  bool operator==(const TensorFile&) const = default;
};

// The format's own limit, which Python's reader enforces too.
inline constexpr int64_t kMaxSafetensorsHeaderBytes = 100'000'000;

// Equal files give equal bytes.
std::string EncodeSafetensors(const TensorFile& file);

// InvalidArgument on anything malformed. The tensors take no more memory than `bytes` does.
absl::StatusOr<TensorFile> DecodeSafetensors(std::string_view bytes);

}  // namespace roam
