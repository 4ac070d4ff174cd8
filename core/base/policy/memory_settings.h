#pragma once

#include "core/base/config/settings.h"
#include "core/base/policy/memory_plan.h"

namespace roam {

// In the order of MemoryKind.
std::vector<std::string> MemoryKindNames();

// Reads `memory`, `window`, `traces` and `gru`, which a config and a policy file share.
MemoryPlan ReadMemoryPlan(Settings policy, MemoryKind usual);

// Adds to `policy` the keys that give this plan back.
void WriteMemoryPlan(const MemoryPlan& plan, Json& policy);

}  // namespace roam
