#include "core/base/formats/npz.h"

#include <array>
#include <utility>

#include <zip.h>

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/base/formats/bytes.h"
#include "core/base/status.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr size_t kAlignment = 64;
constexpr uint16_t kFirstDosDate = 0x21;  // 1 January 1980.
constexpr uint32_t kFastest = 1;

std::string EncodeNpy(const NamedArray& array) {
  const std::string prefix = absl::StrCat(kNpyMagic, std::string_view("\1\0", 2));
  std::string header =
      absl::StrCat("{'descr': '", array.type, "', 'fortran_order': False, 'shape': (",
                   absl::StrJoin(array.shape, ", "), array.shape.size() == 1 ? ",)}" : ")}");
  header.append(kAlignment - 1 - (prefix.size() + sizeof(uint16_t) + header.size()) % kAlignment,
                ' ');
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
  absl::Status error = absl::InternalError(
      absl::StrCat("cannot write ", path.string(), ": ", zip_strerror(archive)));
  zip_discard(archive);
  return error;
}

NpzReader::NpzReader(zip* archive) : archive_(archive, zip_discard) {}

absl::StatusOr<NpzReader> NpzReader::Open(std::string_view bytes) {
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  zip_t* archive = source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, nullptr);
  if (archive != nullptr) return NpzReader(archive);
  zip_source_free(source);
  return BadInput("the zip archive is damaged or cut short");
}

std::vector<std::string> NpzReader::Names() const {
  std::vector<std::string> names;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    const char* entry = zip_get_name(archive_.get(), i, 0);
    absl::string_view name = absl::NullSafeStringView(entry);
    if (absl::ConsumeSuffix(&name, ".npy")) names.emplace_back(name);
  }
  return names;
}

absl::StatusOr<NpyArray> NpzReader::Read(const std::string& name, bool may_be_empty) const {
  zip_stat_t entry;
  if (zip_stat(archive_.get(), (name + ".npy").c_str(), 0, &entry) != 0)
    return BadInput("it has no array ", Quoted(name), "; ", Suggestion(name, Names()));
  const std::string context = "array " + Quoted(name);
  if (std::cmp_greater(entry.size, UsableMemoryBytes() / 16))
    return BadInput(context, ": its ", ByteSize(static_cast<double>(entry.size)), " are too large");
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
      zip_fopen_index(archive_.get(), entry.index, 0), zip_fclose);
  std::string bytes(entry.size, '\0');
  // libzip compares the checksum only when a read meets the end.
  char beyond = 0;
  if (file == nullptr ||
      std::cmp_not_equal(zip_fread(file.get(), bytes.data(), bytes.size()), bytes.size()) ||
      zip_fread(file.get(), &beyond, 1) != 0) {
    return BadInput(context, ": it is damaged");
  }
  absl::StatusOr<NpyArray> array = ParseNpyArray(bytes, may_be_empty);
  ROAM_RETURN_IF_ERROR(InContext(context, array.status()));
  return array;
}

}  // namespace roam
