#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/base/config/settings.h"
#include "envserver/mujoco/model_files.h"
#include "envserver/mujoco/robot_simulation.h"

namespace roam {

// What sets one MuJoCo domain apart, and the defaults of the settings that all of them share.
struct RobotRecipe {
  // Reads which model an entry of `cmps` uses, and may add walls.
  std::function<std::string(Settings entry, CmpSpec& cmp)> read_model;
  std::function<absl::StatusOr<LoadedModel>(const std::string& model)> load = LoadBuiltInModel;
  std::string_view cmps = "[{}]";
  // Whether the start, the control, the view and the defaults follow from the models' structure.
  bool adapts = false;

  RobotRules rules = {};
  std::vector<std::string> also_observed = {};  // After the positions and velocities.
  std::vector<std::string> features = {};       // Empty for all positions.
  EvaluationSpec evaluation = {};               // Its sizes.
  int horizontal_bins = 20;
  int vertical_bins = 20;
  std::map<std::string, Interval> ranges = {};  // Of features, where the model cannot tell.

  std::map<std::string, RobotTask> tasks = {};  // By name.
  // The numbered goals of each entry of `cmps` that uses that model.
  std::string model_with_goals = {};
  std::vector<RobotTask> goals = {};
};

// Reads an `env` section of that domain.
std::unique_ptr<Domain> ReadRobotDomain(Settings env, const RobotRecipe& recipe);

}  // namespace roam
