#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>

namespace roam {

struct ControlGroupLimits {
  int64_t cores = std::numeric_limits<int64_t>::max();  // A quota, rounded up.
  int64_t memory_bytes = std::numeric_limits<int64_t>::max();
};

// The tightest limits of this process's control groups and their ancestors, under cgroup v1 and v2.
// `root` is where /proc and the mounts are looked for.
ControlGroupLimits ReadControlGroupLimits(const std::filesystem::path& root = "/");

}  // namespace roam
