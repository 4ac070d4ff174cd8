#include "core/base/formats/npz.h"

#include <array>

#include <zip.h>

#include "absl/strings/str_join.h"
#include "core/base/formats/bytes.h"
#include "core/base/formats/table.h"
#include "core/base/status.h"

namespace roam {
namespace {

constexpr size_t kAlignment = 64;
constexpr uint16_t kFirstDosDate = 0x21;  // 1 January 1980.
constexpr uint32_t kFastest = 1;

std::string EncodeNpy(const NamedArray& array) {
  const std::string prefix = absl::StrCat(kNpyMagic, std::string_view("\1\0", 2));
  std::string header = absl::StrCat("{'descr': '", array.type, "', 'fortran_order': False, 'shape': (",
                   absl::StrJoin(array.shape, ", "), array.shape.size() == 1 ? ",)}" : ")}");
  header.append(kAlignment - 1 - (prefix.size() + sizeof(uint16_t) + header.size()) % kAlignment, ' ');
  header += '\n';
  const std::array<uint16_t, 1> length = {static_cast<uint16_t>(header.size())};
  return absl::StrCat(prefix, AsBytes(length), header, array.bytes);
}

bool AddEntry(zip_t* archive, const std::string& name, const std::string& content) {
  zip_source_t* source = zip_source_buffer(archive, content.data(), content.size(), 0);
  const zip_int64_t index = source == nullptr ? -1 : zip_file_add(archive, name.c_str(), source, 0);
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  return zip_set_file_compression(archive, index, ZIP_CM_DEFLATE, kFastest) == 0 &&
         zip_file_set_dostime(archive, index, 0, kFirstDosDate, 0) == 0;
}

}  // namespace

absl::Status WriteNpz(const std::filesystem::path& path, const std::vector<NamedArray>& arrays) {
  std::vector<std::string> contents(arrays.size());  // libzip reads them as it closes.
  zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  if (archive == nullptr) return absl::InternalError("cannot create " + path.string());
  bool added = true;
  for (size_t i = 0; added && i < arrays.size(); ++i) {
    contents[i] = EncodeNpy(arrays[i]);
    added = AddEntry(archive, arrays[i].name + ".npy", contents[i]);
  }
  if (added && zip_close(archive) == 0) return absl::OkStatus();
  absl::Status error = absl::InternalError(absl::StrCat("cannot write ", path.string(), ": ", zip_strerror(archive)));
  zip_discard(archive);
  return error;
}

}  // namespace roam
