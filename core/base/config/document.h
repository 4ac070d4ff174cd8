#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "absl/status/statusor.h"
#include "core/base/json.h"

namespace roam {

inline constexpr int64_t kMaxConfigBytes = 8'000'000;

// For a key like `rollout.horizon`.
Json::json_pointer PointerTo(const std::string& key);

// A config as the user wrote it, from a file, a preset and the command line, which remembers where
// each value came from.
class Document {
 public:
  // Loads a YAML file or, if there is no such file, a preset.
  static absl::StatusOr<Document> Load(const std::string& file_or_preset);

  // A top-level `extends: PRESET` lays the text over that preset: sections merge, lists replace.
  static absl::StatusOr<Document> Parse(std::string_view text, const std::string& source);

  // A tree that roam wrote itself.
  static Document Of(Json root, const std::string& source);

  // Applies "KEY=VALUE", where KEY is like `env.cmps[0].weight` or `env.cmps.0.weight` and VALUE is
  // YAML. Errors about that value will be led by `origin`.
  absl::Status Set(std::string_view assignment, const std::string& origin);

  // For a key like `rollout.horizon` that the user left open, and null to remove one.
  void Fill(const std::string& key, const Json& value);
  bool Has(const std::string& key) const;

  // Leads a KeyError() with the file and line of its key. Other statuses pass unchanged.
  absl::Status Locate(const absl::Status& status) const;

  const Json& root() const { return *root_; }
  // The root before any Set(), and the part of that which is the text's own, not its preset's.
  const Json& loaded() const { return *loaded_; }
  const Json& own_text() const { return *own_text_; }
  // Whether Set() gave this key, a section that holds it, or a key within it.
  bool Assigned(const std::string& key) const;
  const std::string& source() const { return source_; }

 private:
  Document() = default;

  std::shared_ptr<const Json> root_;
  std::shared_ptr<const Json> loaded_;
  std::shared_ptr<const Json> own_text_;
  std::set<std::string> assigned_;
  std::string source_;
  std::map<std::string, std::string> origins_;
};

}  // namespace roam
