#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "core/base/config/settings.h"
#include "core/base/env/spec.h"

namespace roam {

// The CMPs that an `env.cmps` list describes.
struct CmpClass {
  std::vector<CmpSpec> cmps;
  std::vector<int> entries;  // For each CMP, its place in the list.
};

// Reads the keys of an entry that are particular to a domain, into `parameters` and `walls`.
// Every bin gets a copy of both, so the walls of a large map are for the domain to add afterwards.
using CmpEntryReader = std::function<void(Settings entry, CmpSpec& cmp)>;

// Reads `cmps`: each entry's name, weight and bins. An entry with ranged parameters becomes one CMP
// per bin, sharing its weight equally, so that all per-CMP results are per bin. `usual` is the
// list, as JSON, if none is given.
CmpClass ReadCmpClass(Settings env, const CmpEntryReader& read_entry,
                      std::string_view usual = "[{}]");

}  // namespace roam
