#pragma once

#include <memory>

#include "core/base/config/settings.h"
#include "envserver/domain/domain.h"

namespace roam {

// The four rooms of thesis 8.5.1. A hundred copies make its 200-D variant.
std::unique_ptr<Domain> ReadGridWorld(Settings env);

}  // namespace roam
