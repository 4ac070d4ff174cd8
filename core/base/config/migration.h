#pragma once

#include "core/base/json.h"

namespace roam {

// The version of the run folder and of the config that it holds.
inline constexpr int kRunFormat = 2;

// A run of format 1 lists no key that has come since. These give such keys the values under which
// it goes on as it began: in a whole config, and in its `env` section.
void MigrateConfigOfFormat1(Json& config);
void MigrateEnvOfFormat1(Json& env);

}  // namespace roam
