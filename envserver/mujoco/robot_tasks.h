#pragma once

#include <map>
#include <string>
#include <vector>

#include "envserver/mujoco/robot_simulation.h"

namespace roam {

// The tasks of thesis 8.5.3 and 9.7.5. `rules` are the robot's defaults, under which it falls into
// its starts: once in a process, whatever a config says.
std::map<std::string, RobotTask> AntTasks(const RobotRules& rules);
std::map<std::string, RobotTask> HumanoidTasks(const RobotRules& rules);
std::vector<RobotTask> StairsGoals();

}  // namespace roam
