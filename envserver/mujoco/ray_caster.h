#pragma once

#include "core/base/image/picture.h"
#include "envserver/mujoco/engine.h"

namespace roam {

// A square picture of the model's geoms in their colours, from a camera that follows a robot that
// can travel. It uses MuJoCo's ray queries, so it needs no display or OpenGL. It overwrites `data`.
Picture CastRays(const mjModel& model, mjData& data, int size);

}  // namespace roam
