#pragma once

#include "core/base/config/settings.h"
#include "envserver/domain/domain.h"

namespace roam {

// `type: point-maze`, as docs/environments.md describes it.
std::unique_ptr<Domain> ReadPointMaze(Settings env);

}  // namespace roam
