#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/config/settings.h"
#include "envserver/mujoco/control.h"

namespace roam {

// One model of a class, as far as its control depends on it.
struct Drivable {
  const mjModel* model = nullptr;
  Anatomy anatomy;
  std::vector<Servo> servos;  // Those that it could have.
};

struct ControlChoice {
  std::vector<Control> controls;  // By model.
  int frame_skip = 1;
  std::optional<double> timestep = {};  // In place of each model's own.
};

// Reads `control`, `frame_skip` and `scale_actions`. The first model decides the defaults.
ControlChoice ReadControl(Settings env, const std::vector<Drivable>& models, int usual_frame_skip,
                          std::vector<std::string>& remarks);

}  // namespace roam
