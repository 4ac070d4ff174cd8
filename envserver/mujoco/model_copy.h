#pragma once

#include "envserver/mujoco/engine.h"

namespace roam {

// A copy that may be changed, except for its meshes, textures, height fields and bounding volumes.
// Those are nearly all of a real robot's bytes, so they stay with `model`, which must outlive it.
ModelPtr CopySharingAssets(const mjModel& model);

}  // namespace roam
