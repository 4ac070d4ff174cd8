#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/json.h"

namespace roam {

// From keys such as "env.cmps[0].weight" to their values as text.
using FlatSettings = std::map<std::string, std::string>;

FlatSettings Flatten(const Json& tree);

// Whether `key` is one of `sections`, or lies within one.
bool IsUnder(std::string_view key, const std::vector<std::string>& sections);

// The keys that say where and how fast a run goes, and leave its result alone.
const std::vector<std::string>& MachineKeys();

// The keys that only fine-tuning reads.
const std::vector<std::string>& FinetuneKeys();

// The keys whose value is not the same in all.
std::vector<std::string> DifferingKeys(const std::vector<const FlatSettings*>& all);

}  // namespace roam
