#pragma once

#include <filesystem>
#include <limits>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/base/status.h"
#include "core/base/system/files.h"

// Reads of stored JSON that cannot throw, whatever has happened to the file.

namespace roam {

inline constexpr int64_t kMaxRecordBytes = 1'000'000'000;

// Null unless `json` is an object that has the key.
inline const Json& Field(const Json& json, std::string_view key) {
  static const Json kNull;
  const auto found = json.find(key);
  return found == json.end() ? kNull : *found;
}

// NaN unless it is a number.
inline double NumberOf(const Json& json) {
  return json.is_number() ? json.get<double>() : std::numeric_limits<double>::quiet_NaN();
}

inline std::string TextOf(const Json& json) {
  return json.is_string() ? json.get<std::string>() : "";
}

// Paths need not be UTF-8.
inline std::string Dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

inline absl::StatusOr<Json> ReadJsonFile(const std::filesystem::path& path) {
  ROAM_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxRecordBytes));
  absl::StatusOr<Json> json = ParseJson(text);
  ROAM_RETURN_IF_ERROR(InContext(path.filename().string(), json.status()));
  return json;
}

inline absl::Status CheckFormat(const Json& json, std::string_view file, int newest) {
  const Json& format = Field(json, "format");
  if (!format.is_number_integer()) return BadInput(file, ": it has no format number");
  if (format <= newest) return absl::OkStatus();
  return BadInput(file, ": format ", format.dump(), " needs a newer roam; this one reads ", newest);
}

}  // namespace roam
