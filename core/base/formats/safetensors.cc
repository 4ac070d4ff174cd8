#include "core/base/formats/safetensors.h"

#include <array>

#include <nlohmann/json.hpp>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "core/base/formats/bytes.h"
#include "core/base/json.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr std::string_view kMetadataKey = "__metadata__";
constexpr size_t kLengthBytes = sizeof(uint64_t);

// A mixture has thousands of tensors, and Json searches an object's keys one by one.
using SortedJson = nlohmann::json;

// `unclaimed` counts the bytes of `data` that no tensor has taken yet.
absl::StatusOr<NamedTensor> DecodeTensor(const SortedJson& entry, std::string_view data,
                                         uint64_t& unclaimed) {
  if (entry.at("dtype") != "F32") return BadInput("expected F32, got ", entry.at("dtype").dump());
  NamedTensor tensor{.shape = entry.at("shape"), .values = {}};
  const std::array<uint64_t, 2> offsets = entry.at("data_offsets");
  uint64_t size = sizeof(float);
  for (const int64_t side : tensor.shape) {
    if (side < 0 || __builtin_mul_overflow(size, side, &size)) return BadInput("impossible shape");
  }
  if (offsets[0] > offsets[1] || offsets[1] > data.size() || size > unclaimed) {
    return BadInput("the file is cut short");
  }
  unclaimed -= size;
  tensor.values.resize(size / sizeof(float));
  if (!FromBytes(data.substr(offsets[0], offsets[1] - offsets[0]), tensor.values)) {
    return BadInput("its shape does not match its size");
  }
  return tensor;
}

}  // namespace

absl::StatusOr<int64_t> TensorFile::Count(const std::string& key) const {
  const auto found = metadata.find(key);
  int64_t count = 0;
  if (found == metadata.end() || !absl::SimpleAtoi(found->second, &count) || count < 0) {
    return BadInput("its metadata lacks the number ", key);
  }
  return count;
}

std::string EncodeSafetensors(const TensorFile& file) {
  std::string text = absl::StrCat("{\"", kMetadataKey, "\":", Json(file.metadata).dump());
  std::string data;
  for (const auto& [name, tensor] : file.tensors) {
    const size_t begin = data.size();
    data += AsBytes(tensor.values);
    absl::StrAppend(&text, ",", Json(name).dump(), R"(:{"dtype":"F32","shape":[)",
                    absl::StrJoin(tensor.shape, ","), R"(],"data_offsets":[)", begin, ",",
                    data.size(), "]}");
  }
  text += '}';
  text.append((kLengthBytes - text.size() % kLengthBytes) % kLengthBytes, ' ');
  return absl::StrCat(AsBytes(std::array<uint64_t, 1>{text.size()}), text, data);
}

absl::StatusOr<TensorFile> DecodeSafetensors(std::string_view bytes) {
  if (bytes.size() < kLengthBytes) return BadInput("not a safetensors file: it is too short");
  const auto header_size = Load<uint64_t>(bytes);
  bytes.remove_prefix(kLengthBytes);
  if (header_size > std::min<uint64_t>(bytes.size(), kMaxSafetensorsHeaderBytes)) {
    return BadInput("not a safetensors file, or one that is cut short");
  }
  const std::string_view text = bytes.substr(0, header_size);
  const SortedJson header = IsNestedTooDeeply(text)
                                ? SortedJson()
                                : SortedJson::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!header.is_object()) return BadInput("its safetensors header is damaged");
  const std::string_view data = bytes.substr(header_size);

  TensorFile file;
  uint64_t unclaimed = data.size();
  try {
    for (const auto& [name, entry] : header.items()) {
      if (name == kMetadataKey) {
        entry.get_to(file.metadata);
        continue;
      }
      absl::StatusOr<NamedTensor> tensor = DecodeTensor(entry, data, unclaimed);
      ROAM_RETURN_IF_ERROR(InContext(absl::StrCat("tensor ", Quoted(name)), tensor.status()));
      file.tensors[name] = *std::move(tensor);
    }
  } catch (const Json::exception& error) {
    return BadInput("its safetensors header is damaged: ", error.what());
  }
  if (unclaimed != 0) return BadInput("it has ", unclaimed, " bytes that belong to no tensor");
  return file;
}

}  // namespace roam
