#pragma once

#include <string>
#include <vector>

#include "core/base/config/settings.h"
#include "envserver/mujoco/feature_table.h"
#include "envserver/mujoco/robot_domain.h"
#include "envserver/mujoco/robot_fit.h"

namespace roam {

// One model of a class.
struct NamedTable {
  std::string model;
  FeatureTable table;
};

// Reads the keys that name features, adds those to every table, and fills in the spec's features,
// evaluation, heatmap and limits.
void ReadFeatureSettings(Settings env, const RobotRecipe& recipe, const RobotFit& fit,
                         std::vector<NamedTable>& tables, EnvSpec& spec);

}  // namespace roam
