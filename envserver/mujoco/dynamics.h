#pragma once

#include <span>
#include <vector>

#include "core/base/config/settings.h"
#include "core/base/env/spec.h"
#include "envserver/mujoco/engine.h"

namespace roam {

// Reads a CMP's factors on mass, friction, damping, gear and gravity, each a number or a range.
std::vector<CmpParameter> ReadDynamicsFactors(Settings entry);

// Rejects each of those factors that is not 1 and has nothing to act on in `model`.
void RejectIdleFactors(Settings entry, const std::vector<CmpParameter>& factors,
                       const mjModel& model);

// A copy of `model`, which must outlive it, with those factors applied. It overwrites `scratch`.
// With `knows_servos`, damping reaches actuators too, and gear leaves a servo's target alone.
ModelPtr ScaleDynamics(const mjModel& model, std::span<const double> factors, bool knows_servos,
                       mjData& scratch);

}  // namespace roam
