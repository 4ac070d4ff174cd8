#pragma once

#include <span>
#include <vector>

#include "core/base/config/settings.h"
#include "core/base/env/spec.h"
#include "envserver/mujoco/engine.h"

namespace roam {

// Reads a CMP's factors on mass, friction, damping, gear and gravity, each a number or a range.
std::vector<CmpParameter> ReadDynamicsFactors(Settings entry);

// A copy of `model` with those factors applied. It overwrites `scratch`.
ModelPtr ScaleDynamics(const mjModel& model, std::span<const double> factors, mjData& scratch);

}  // namespace roam
