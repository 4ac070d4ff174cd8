#pragma once

#include <optional>
#include <span>

#include "envserver/mujoco/servos.h"
#include "envserver/mujoco/start.h"

namespace roam {

// What becomes of a free base that is left alone.
struct Standing {
  bool falls_for_ever = false;
  double tilt_at_start = 0;
  // From the ground to the base, if it meets any. One that topples counts as it was on landing.
  std::optional<Interval> height = {};
};

// Simulates a moment in which `servos`, which are not installed in `model`, hold the start.
Standing TryStanding(const mjModel& model, const Start& start, const Anatomy& anatomy,
                     std::span<const Servo> servos);

}  // namespace roam
