#pragma once

#include <memory>

#include "core/base/config/settings.h"
#include "envserver/domain/domain.h"

namespace roam {

// Continuous MountainCar with a wall at the top of the hill (thesis B.1.1).
std::unique_ptr<Domain> ReadMountainCar(Settings env);

}  // namespace roam
