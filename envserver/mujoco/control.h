#pragma once

#include <span>
#include <vector>

#include "core/base/env/space.h"
#include "envserver/mujoco/servos.h"

namespace roam {

inline constexpr int kMostFrameSkip = 10000;

enum class ControlMode : uint8_t { kRaw, kServo, kDelta };

// What actions do in one model. An action has a number for each of MuJoCo's controls, and the
// servos' targets live in those controls.
struct Control {
  ControlMode mode = ControlMode::kRaw;
  bool scale_actions = false;      // From ±1 to the range of each actuator that is not a servo.
  std::vector<Servo> servos = {};  // As installed in the model.
  // For each servo, what an action of 1 stands for: radians from the start, or radians a second.
  std::vector<double> spans = {};

  Space ActionSpace(const mjModel& model) const;

  // Call before each step of the simulator.
  void Apply(const mjModel& model, std::span<const float> action, mjData& data) const;

  // A target that actions only change is part of the state, so the policy sees how far it leads.
  int observed_width() const {
    return mode == ControlMode::kDelta ? static_cast<int>(servos.size()) : 0;
  }
  void Observe(const mjModel& model, const mjData& data, std::span<float> leads) const;
};

}  // namespace roam
