#pragma once

#include "core/base/image/picture.h"
#include "envserver/minigrid/walker.h"

namespace roam {

// The maze from above, with its doors, the agent, and the cells that it sees lit up.
Picture PaintFromAbove(const Walker& walker, int size);

}  // namespace roam
