#pragma once

#include <memory>

#include "core/base/config/settings.h"
#include "envserver/domain/domain.h"

namespace roam {

// MiniGrid (thesis 9.7.6): by default an easy maze and an adverse one, with reversed movement.
std::unique_ptr<Domain> ReadMiniGrid(Settings env);

}  // namespace roam
