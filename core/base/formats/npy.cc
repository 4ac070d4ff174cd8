#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/formats/bytes.h"
#include "core/base/formats/table.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr size_t kMostRowsNamed = 5;

struct NumberType {
  size_t size;
  double (*read)(std::string_view little_endian);
};

template <typename T>
constexpr NumberType TypeOf() {
  return {.size = sizeof(T),
          .read = [](std::string_view bytes) { return static_cast<double>(Load<T>(bytes)); }};
}

const NumberType* FindType(std::string_view code) {
  static const std::map<std::string_view, NumberType> kTypes = {
      {"b1", TypeOf<uint8_t>()},     {"u1", TypeOf<uint8_t>()},  {"u2", TypeOf<uint16_t>()},
      {"u4", TypeOf<uint32_t>()},    {"u8", TypeOf<uint64_t>()}, {"i1", TypeOf<int8_t>()},
      {"i2", TypeOf<int16_t>()},     {"i4", TypeOf<int32_t>()},  {"i8", TypeOf<int64_t>()},
      {"f2", TypeOf<_Float16>()},    {"f4", TypeOf<float>()},    {"f8", TypeOf<double>()},
      {"f16", TypeOf<long double>()}};
  const auto found = kTypes.find(code);
  return found == kTypes.end() ? nullptr : &found->second;
}

struct Header {
  const NumberType* type = nullptr;
  bool big_endian = false;
  bool column_major = false;
  std::vector<int64_t> shape;
};

// What follows `'key':` in a Python dictionary literal, without leading spaces.
std::string_view ValueOf(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) return {};
  return absl::StripLeadingAsciiWhitespace(dictionary.substr(colon + 1));
}

absl::StatusOr<Header> ParseHeader(std::string_view dictionary) {
  const std::string_view descr = ValueOf(dictionary, "descr");
  const std::string_view shape = ValueOf(dictionary, "shape");
  if (descr.size() < 4 || !shape.starts_with('(')) return BadInput("its .npy header is damaged");
  if (descr.starts_with('[')) return BadInput("it holds records; expected plain numbers");

  const std::string_view code = descr.substr(1, descr.find(descr[0], 1) - 1);
  Header header;
  header.type = code.empty() ? nullptr : FindType(code.substr(1));
  if (header.type == nullptr) {
    return BadInput("its type is ", Quoted(code), "; expected booleans, integers or real floats");
  }
  header.big_endian = code[0] == '>';
  header.column_major = ValueOf(dictionary, "fortran_order").starts_with("True");
  for (const std::string_view side : absl::StrSplit(shape.substr(0, shape.find(')')),
                                                    absl::ByAnyChar("(, L"), absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(side, &header.shape.emplace_back()) || header.shape.back() < 0) {
      return BadInput("its .npy header is damaged");
    }
  }
  return header;
}

int64_t RowMajorPlace(int64_t column_major_place, const std::vector<int64_t>& shape) {
  int64_t place = 0;
  for (const int64_t side : shape) {
    place = place * side + column_major_place % side;
    column_major_place /= side;
  }
  return place;
}

absl::Status CheckFinite(const Table& table) {
  std::vector<int64_t> bad_rows;
  for (int64_t i = 0; i < std::ssize(table.values); ++i) {
    const int64_t row = i / table.columns;
    if (!std::isfinite(table.values[i]) && (bad_rows.empty() || bad_rows.back() != row)) {
      bad_rows.push_back(row);
    }
  }
  if (bad_rows.empty()) return absl::OkStatus();
  const auto named = std::span(bad_rows).first(std::min(bad_rows.size(), kMostRowsNamed));
  return BadInput("NaN or infinity in row ", absl::StrJoin(named, ", row "),
                  named.size() < bad_rows.size()
                      ? absl::StrCat(" and ", bad_rows.size() - named.size(), " more")
                      : "",
                  " (counting from 0); expected finite numbers");
}

}  // namespace

absl::StatusOr<NpyArray> ParseNpyArray(std::string_view bytes, bool may_be_empty) {
  constexpr size_t kLengthOffset = 8;
  if (!bytes.starts_with(kNpyMagic) || bytes.size() < kLengthOffset + sizeof(uint32_t)) {
    return BadInput("not a .npy file");
  }
  const bool version_one = bytes[kNpyMagic.size()] == 1;
  bytes.remove_prefix(kLengthOffset);
  const size_t header_size = version_one ? Load<uint16_t>(bytes) : Load<uint32_t>(bytes);
  bytes.remove_prefix(version_one ? sizeof(uint16_t) : sizeof(uint32_t));
  if (header_size > bytes.size()) return BadInput("its .npy header is cut short");
  ROAM_ASSIGN_OR_RETURN(const Header header, ParseHeader(bytes.substr(0, header_size)));
  bytes.remove_prefix(header_size);

  if (std::ranges::count(header.shape, 0) > 0) {
    if (may_be_empty) return NpyArray{.shape = header.shape};
    return BadInput("the array is empty");
  }
  const size_t size = header.type->size;
  int64_t count = 1;
  for (const int64_t side : header.shape) {
    if (std::cmp_less(bytes.size() / size / count, side)) {
      return BadInput("the file is cut short: expected ", absl::StrJoin(header.shape, " rows of "));
    }
    count *= side;
  }
  NpyArray array{.shape = header.shape, .values = std::vector<double>(count)};
  std::string element;
  for (int64_t i = 0; i < count; ++i) {
    element = bytes.substr(i * size, size);
    if (header.big_endian) std::ranges::reverse(element);
    array.values[header.column_major ? RowMajorPlace(i, header.shape) : i] =
        header.type->read(element);
  }
  return array;
}

absl::StatusOr<Table> ToTable(NpyArray array, std::span<const std::string> columns,
                              std::span<const std::string> names) {
  if (array.shape.empty() || array.shape.size() > 3) {
    return BadInput("its shape is (", absl::StrJoin(array.shape, ", "),
                    "); expected (points,), (points, dimensions) or (episodes, steps, dimensions)");
  }
  const int64_t width = array.shape.size() > 1 ? array.shape.back() : 1;
  if (!names.empty() && std::ssize(names) != width)
    return BadInput("it has ", Counted(width, "column"), "; expected ", names.size());
  ROAM_ASSIGN_OR_RETURN(const std::vector<int64_t> chosen, FindColumns(columns, names, width));
  Table table{.rows = std::ssize(array.values) / width, .columns = std::ssize(chosen)};
  if (columns.empty()) {
    table.values = std::move(array.values);
  } else {
    for (int64_t row = 0; row < table.rows; ++row) {
      for (const int64_t column : chosen)
        table.values.push_back(array.values[row * width + column]);
    }
  }
  for (size_t i = 0; i < chosen.size() && !names.empty(); ++i)
    table.names.push_back(names[chosen[i]]);
  ROAM_RETURN_IF_ERROR(CheckFinite(table));
  return table;
}

absl::StatusOr<Table> ParseNpy(std::string_view bytes, std::span<const std::string> columns) {
  ROAM_ASSIGN_OR_RETURN(NpyArray array, ParseNpyArray(bytes));
  return ToTable(std::move(array), columns);
}

}  // namespace roam
