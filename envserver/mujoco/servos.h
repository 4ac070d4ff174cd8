#pragma once

#include <span>
#include <vector>

#include "envserver/mujoco/anatomy.h"

namespace roam {

// An actuator that holds its joint at a target. All is in the joint's units, whatever the gear.
struct Servo {
  int actuator = 0;
  int joint = 0;
  bool is_own = false;  // Whether the model has it as a position servo already.
  double kp = 0;
  double kv = 0;
  double strength = 0;  // Its greatest force, or for want of a limit one that suits the robot.
  double radian = 1;    // The travel that counts as one. Not 1 for a slide joint.
  double start = 0;
  Interval targets = {};
};

// The actuators that can be servos, with their own gains or else ones that suit the model. It
// overwrites what follows from the positions in `start`.
std::vector<Servo> FindServos(const mjModel& model, const Anatomy& anatomy, mjData& start);

// Makes the controls of those actuators their joints' targets. They keep their force limits.
void InstallServos(std::span<const Servo> servos, mjModel& model);

// Puts each target, and any filter on it, at the start.
void AimAtStart(std::span<const Servo> servos, const mjModel& model, mjData& data);

}  // namespace roam
