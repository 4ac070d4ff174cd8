#pragma once

#include <memory>
#include <vector>

#include "envserver/mujoco/control.h"
#include "envserver/mujoco/own_view.h"
#include "envserver/mujoco/quantities.h"
#include "envserver/mujoco/start.h"

namespace roam {

// How all the models of a class are run.
struct RobotRules {
  int frame_skip = 1;
  ResetNoise reset_noise = {};
  bool scale_actions = false;  // From ±1 to each actuator's range.
  double max_speed = 1000;     // Beyond it, a simulation counts as diverged.
  bool clock = false;          // Whether the steps since the reset are observed, in thousands.
  bool knows_servos = false;   // Whether a class's damping and gear treat them as such.
};

// A model, how it starts and is driven, and what is read from it.
struct Robot {
  std::shared_ptr<const mjModel> model;
  Start start = {};
  Control control = {};
  int free_joint = -1;  // Of its base. Only the own view and a random heading need it.
  bool own_view = false;

  // The observation is any own view, then these, then what the control adds.
  std::vector<Quantity> observed = {};
  std::vector<Quantity> features = {};

  int observation_width() const {
    return (own_view ? kOwnViewWidth : 0) + static_cast<int>(observed.size()) +
           control.observed_width();
  }
};

// The model as it is written, with nothing read from it yet.
inline Robot PlainRobot(const std::shared_ptr<const mjModel>& model, const RobotRules& rules) {
  return {.model = model,
          .start = PlainStart(*model),
          .control = {.scale_actions = rules.scale_actions}};
}

}  // namespace roam
