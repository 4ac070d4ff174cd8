#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/json.h"

namespace roam {

// A config key that a sweep sets.
struct Assignment {
  std::string key;
  std::string value;   // YAML.
  std::string origin;  // A line of the file or a flag, for messages.
};
using Assignments = std::vector<Assignment>;

// A sweep's YAML, which remembers the line of each key.
struct SweepSource {
  // Loads a file or, if there is no such file, a shipped sweep.
  static absl::StatusOr<SweepSource> Load(const std::string& file_or_name);

  // "FILE:LINE" of the key, or of the nearest section around it.
  std::string Origin(std::string key) const;
  // Leads a KeyError() with that.
  absl::Status Locate(const absl::Status& status) const;

  // A section whose keys may be dotted or nested, as one assignment for each value or list.
  Assignments Flatten(const Json& section, const std::string& key) const;

  // A config file beside the sweep if there is one, and otherwise the text as it is.
  std::string FindConfig(const std::string& file_or_preset) const;

  std::string name;
  std::string stem;
  std::filesystem::path folder;  // That its paths are relative to.
  std::shared_ptr<const Json> root;
  std::map<std::string, int> lines;
};

// The same path, in a form that no command takes for a flag.
std::string AsArgument(const std::filesystem::path& path);

}  // namespace roam
