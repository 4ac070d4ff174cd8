#include "core/base/system/control_groups.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "core/base/floats.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

// This process's group for each controller. The one hierarchy of v2 has the empty name.
std::map<std::string, fs::path> Memberships(const fs::path& root) {
  std::map<std::string, fs::path> groups;
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() < 3) continue;
    for (const std::string_view controller : absl::StrSplit(fields[1], ',')) {
      groups[std::string(controller)] = fields[2];
    }
  }
  return groups;
}

void Tighten(const fs::path& group, ControlGroupLimits& limits) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) limits.cores = std::min(limits.cores, CeilDiv(quota, period));
  for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
    if (int64_t bytes = 0; std::ifstream(group / file) >> bytes) {
      limits.memory_bytes = std::min(limits.memory_bytes, bytes);
    }
  }
}

}  // namespace

ControlGroupLimits ReadControlGroupLimits(const fs::path& root) {
  ControlGroupLimits limits;
  const std::map<std::string, fs::path> groups = Memberships(root);
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS
    const std::vector<std::string> fields = absl::StrSplit(line, ' ');
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    if (type != "cgroup" && type != "cgroup2") continue;
    const std::vector<std::string> controllers =
        absl::StrSplit(type == "cgroup" ? fields.back() : "", ',');
    for (const std::string& controller : controllers) {
      const auto own = groups.find(controller);
      if (own == groups.end()) continue;
      fs::path group = root / fs::path(fields[4]).relative_path();
      // A container mounts only its own part of the hierarchy.
      for (const fs::path& part : "." / own->second.lexically_relative(fields[3])) {
        if (part == "..") break;
        Tighten(group /= part, limits);
      }
    }
  }
  return limits;
}

}  // namespace roam
