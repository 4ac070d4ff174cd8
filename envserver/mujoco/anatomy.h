#pragma once

#include <string>
#include <vector>

#include "envserver/mujoco/engine.h"

namespace roam {

enum class RobotKind : uint8_t { kLegged, kArm, kOther };

// What a model's structure says about the robot in it: the tree of bodies with the most actuators.
struct Anatomy {
  RobotKind kind = RobotKind::kOther;
  int root = 0;                 // A body.
  int free_joint = -1;          // Of the root, if it has one.
  std::vector<int> chain = {};  // An arm's joints, without its fingers.
  // The names of the quantities that say where it is: the horizontal coordinates of a base that can
  // travel, or those of an arm's end that can change. Empty for neither.
  std::vector<std::string> place = {};
  std::vector<std::string> ends = {};  // All three coordinates, for each arm in the model.
};

// `start` holds the bodies' places.
Anatomy StudyAnatomy(const mjModel& model, const mjData& start);

// The hinge or slide joint that an actuator drives directly, or -1.
int JointOfActuator(const mjModel& model, int actuator);

}  // namespace roam
