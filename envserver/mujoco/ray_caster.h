#pragma once

#include <array>
#include <optional>

#include "core/base/image/picture.h"
#include "envserver/mujoco/start.h"

namespace roam {

// The ball that the camera shows.
struct Framing {
  std::optional<std::array<mjtNum, 3>> centre;  // Empty to follow a robot that can travel.
  double radius = 0;
};

// Sized for the start pose, so that the picture does not pulse.
Framing FrameRobot(const mjModel& model, const Start& start);

// A square picture of the model's geoms in their colours. It uses MuJoCo's ray queries and a raster
// of its own, so it needs no display or OpenGL. It overwrites `data`.
Picture CastRays(const mjModel& model, mjData& data, const Framing& framing, int size);

}  // namespace roam
