#pragma once

#include <span>

#include "core/base/config/presets.h"

namespace roam {

// The files of sweeps/, built into the binary.
std::span<const Preset> ShippedSweeps();

}  // namespace roam
