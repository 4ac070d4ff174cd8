#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/base/interval.h"
#include "core/base/json.h"

namespace roam {

// The numbers that a setting allows.
struct Bounds {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool excludes_low = false;
};

constexpr Bounds Between(double low, double high) { return {.low = low, .high = high}; }
constexpr Bounds AtLeast(double low) { return {.low = low}; }
constexpr Bounds Positive(double high = Bounds().high) {
  return {.low = 0, .high = high, .excludes_low = true};
}

// In place of a default: the key must be given.
inline constexpr std::nullopt_t kRequired = std::nullopt;

class SettingsReader;

// Typed access to one section of a tree of settings. Numbers may be quoted. A section may be empty,
// but a value may not.
//
// Reads never fail: they return something within bounds and leave the error with the reader, so
// that code reads as a plain list of keys. Valid as long as the reader is.
class Settings {
 public:
  int Integer(std::string_view key, std::optional<int> fallback, Bounds bounds);
  int64_t LongInteger(std::string_view key, std::optional<int64_t> fallback, Bounds bounds);
  // Nothing for `auto`, the default.
  std::optional<int> IntegerOrAuto(std::string_view key, Bounds bounds);
  double Number(std::string_view key, std::optional<double> fallback, Bounds bounds = {});
  bool Flag(std::string_view key, bool fallback);

  // One line of text, not empty.
  std::string Text(std::string_view key, std::optional<std::string_view> fallback);
  std::string Choice(std::string_view key, std::optional<std::string_view> fallback,
                     const std::vector<std::string>& options);
  // The enumerator whose name in `names` was chosen; the first is the default.
  template <typename Enum>
  Enum Option(std::string_view key, const std::vector<std::string>& names) {
    return static_cast<Enum>(std::ranges::find(names, Choice(key, names[0], names)) -
                             names.begin());
  }

  // A list, or a single value standing for a list of one.
  std::vector<int> Integers(std::string_view key, const std::vector<int>& fallback, Bounds bounds);
  std::vector<double> Numbers(std::string_view key, const std::vector<double>& fallback,
                              Bounds bounds = {});
  std::vector<std::string> Texts(std::string_view key, const std::vector<std::string>& fallback);
  // A block of text, or a list of its lines. Blank lines are dropped.
  std::vector<std::string> Lines(std::string_view key, const std::vector<std::string>& fallback);

  // A number or [low, high].
  Interval Range(std::string_view key, Interval fallback, Bounds bounds = {});

  Settings Section(std::string_view key);
  // A list of sections. If the key is absent, those of the JSON list `fallback`.
  std::vector<Settings> Sections(std::string_view key, std::string_view fallback = "[{}]");
  // A section that someone else will read, as JSON.
  std::string Opaque(std::string_view key);

  bool Has(std::string_view key) const;
  // Whether the key holds text that is not a number.
  bool HasWord(std::string_view key) const;

  // Records a problem that bounds cannot express. An empty key blames the section.
  void Reject(std::string_view key, std::string_view problem);
  // Likewise, for a problem after which the remaining keys cannot be read.
  void Abandon(std::string_view key, std::string_view problem);

 private:
  friend class SettingsReader;
  Settings(SettingsReader* reader, const Json* given, std::string key, std::string pointer);

  const Json* Find(std::string_view key) const;
  template <typename T, typename Parse>
  T Read(std::string_view key, const std::optional<T>& fallback, const T& stand_in,
         std::string_view expected, Parse parse);
  template <typename T, typename Parse>
  std::vector<T> ReadList(std::string_view key, const std::vector<T>& fallback,
                          std::string_view expected, Parse parse);
  Settings Enter(const Json* given, std::string key, std::string pointer);
  Json& Resolved();

  SettingsReader* reader_;
  const Json* given_;    // Null if the section was left out.
  std::string key_;      // For messages: "env.cmps[0]".
  std::string pointer_;  // Into the resolved tree: "/cmps/0".
};

// Reads a tree of settings, and collects what was read, defaults included, in a second tree.
class SettingsReader {
 public:
  // `given` must outlive the reader. `key` is where it stands in the config; empty at the top.
  SettingsReader(const Json& given, std::string key);
  ~SettingsReader();
  SettingsReader(const SettingsReader&) = delete;
  SettingsReader& operator=(const SettingsReader&) = delete;

  Settings Root();

  // The first error so far, for a key that decides which others exist.
  absl::Status status() const;

  // After all reads: a KeyError() for the first bad value, else for the first key that nobody read,
  // else for the first missing key or Reject(), which the other two often cause. The keys of
  // `also_known`, a tree of sections, pass as if they had been read.
  absl::Status Finish(const Json* also_known = nullptr) const;

  const Json& resolved() const { return *resolved_; }

 private:
  friend class Settings;

  const Json& given_;
  std::string key_;
  std::unique_ptr<Json> resolved_;
  std::vector<std::unique_ptr<Json>> fallbacks_;
  absl::Status bad_value_;
  absl::Status rejection_;
};

}  // namespace roam
