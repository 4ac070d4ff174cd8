#pragma once

#include <memory>

#include "core/base/config/settings.h"
#include "envserver/domain/domain.h"

namespace roam {

// GridWorld with Slope and MultiGrid (thesis B.2.1), and users' own maps.
std::unique_ptr<Domain> ReadSlopeGrid(Settings env);

}  // namespace roam
