#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "core/base/json.h"

// What a user has trained with, and so what a run from someone else may make roam import.

namespace roam {

// All in a Gymnasium `env` section that decides which code runs, or else a reward in Python.
struct PythonCode {
  static PythonCode Of(const Json& env);

  // Whether it is only one of Gymnasium's own environments, given numbers and flags.
  bool harmless() const;
  std::string Describe() const;
  bool operator==(const PythonCode&) const = default;

  std::string id = {};
  std::string feature_function = {};
  std::set<std::string> text_arguments = {};  // NAME=VALUE. Text may name a file or a module.
  std::string reward = {};
};

// The folders from which this user has imported the code in training. Empty if there was none.
std::set<std::filesystem::path> FoldersTrainedFrom(const PythonCode& code);

// Adds to that record. Failing to is only a warning.
void RecordTraining(const PythonCode& code, const std::vector<std::filesystem::path>& folders);

}  // namespace roam
