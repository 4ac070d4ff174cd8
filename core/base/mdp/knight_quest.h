#pragma once

#include "core/base/mdp/named_mdps.h"

namespace roam {

// Knight Quest (thesis 7.5), without its rewards. docs/tabular.md gives the rules.
DescribedMdp KnightQuest();

}  // namespace roam
