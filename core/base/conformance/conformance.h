#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/env/batched_env.h"

namespace roam {

struct CheckResult {
  std::string name;
  std::string promise;  // What a server must do.
  bool passed = false;
  std::string detail;  // Why it failed, or a remark.
};

// The conformance suite of the environment seam. It fails as a whole only if `envs` does not
// describe the settings, or the checks are cancelled.
absl::StatusOr<std::vector<CheckResult>> CheckConformance(EnvProvider& envs,
                                                          const std::string& settings);

}  // namespace roam
