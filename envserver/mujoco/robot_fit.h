#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/base/config/settings.h"
#include "envserver/mujoco/robot.h"

namespace roam {

// The models of a class made ready to run, and the defaults that follow from their structure.
struct RobotFit {
  std::vector<Robot> robots;  // By model. Nothing is read from them yet.
  std::vector<std::vector<std::string>> also_observed = {};  // By model.
  std::vector<std::string> features = {};                    // Empty for all positions.
  std::vector<std::pair<std::string, Interval>> limits = {};
  std::vector<std::string> remarks = {};
};

// Reads how users' models start, are controlled and see, and completes `rules` to match.
RobotFit FitRobots(Settings env, const std::vector<std::shared_ptr<const mjModel>>& models,
                   RobotRules& rules);

}  // namespace roam
