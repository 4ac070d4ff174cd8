#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace roam {

inline constexpr size_t kMostJobs = 100'000;

// Writes out each {1..3} and {a,b}, as a shell does, and drops repeats.
absl::StatusOr<std::vector<std::string>> ExpandBraces(const std::vector<std::string>& patterns);

// From numbers and ranges such as 5..9, without repeats.
absl::StatusOr<std::vector<int64_t>> ExpandSeeds(const std::vector<std::string>& words);

// One short component of a path, which no shell or file system takes for anything else. It depends
// on this name alone, so that it stays as a sweep grows.
std::string FolderName(std::string_view name);

}  // namespace roam
