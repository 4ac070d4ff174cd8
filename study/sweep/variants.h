#pragma once

#include <string>
#include <vector>

#include "core/base/config/settings.h"
#include "study/sweep/sweep.h"

namespace roam {

// The `set` of a section that stands at `key` in the file.
Assignments ReadSet(const SweepSource& source, Settings section, const std::string& key);

// Every entry of `variants`, times its own grid and that of the top level. `config` is the top
// level's, or empty. Problems are left with the reader of `root`.
std::vector<Variant> ReadVariants(const SweepSource& source, Settings root,
                                  const std::string& config);

}  // namespace roam
