#pragma once

#include "absl/status/status.h"

namespace roam {

// If `status` is about an unknown key of a sweep's file that belongs elsewhere in it, such as a
// config key outside `set`, an error that says where. Otherwise `status` itself.
absl::Status ExplainMisplaced(const absl::Status& status);

}  // namespace roam
