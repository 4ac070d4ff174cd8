#include "envserver/mujoco/control.h"

#include <algorithm>
#include <cmath>

namespace roam {
namespace {

// Enough to keep up `speed` against the servo's damping, or to draw its full force. Any more would
// wind up while the joint is blocked, and throw it once it is free.
double GreatestLead(const Servo& servo, double speed) {
  return std::max(speed * servo.kv / servo.kp, std::min(servo.strength / servo.kp, servo.radian));
}

}  // namespace

Space Control::ActionSpace(const mjModel& model) const {
  if (mode != ControlMode::kRaw) return Space::Cube(static_cast<int>(model.nu), 1);
  Space space = Space::Cube(static_cast<int>(model.nu), INFINITY);
  for (int64_t i = 0; i < model.nu; ++i) {
    if (!model.actuator_ctrllimited[i]) continue;
    const Interval range =
        scale_actions ? Interval{.low = -1, .high = 1} : RowAsInterval(model.actuator_ctrlrange, i);
    space.low[i] = static_cast<float>(range.low);
    space.high[i] = static_cast<float>(range.high);
  }
  return space;
}

void Control::Apply(const mjModel& model, std::span<const float> action, mjData& data) const {
  size_t next = 0;
  for (int64_t i = 0; i < model.nu; ++i) {
    if (next == servos.size() || model.actuator_ctrladr[servos[next].actuator] != i) {
      const Interval range = RowAsInterval(model.actuator_ctrlrange, i);
      const bool scaled = scale_actions && model.actuator_ctrllimited[i];
      data.ctrl[i] = scaled ? range.middle() + action[i] * range.length() / 2 : action[i];
      continue;
    }
    const Servo& servo = servos[next];
    const double span = spans[next++] * servo.radian;
    double target = servo.start + action[i] * span;
    if (mode == ControlMode::kDelta) {
      // It glides, since a jump at each action would kick a stiff servo into its force limit.
      const double position = data.qpos[model.jnt_qposadr[servo.joint]];
      const double lead = GreatestLead(servo, span);
      target = mju_clip(data.ctrl[i] + action[i] * span * model.opt.timestep, position - lead,
                        position + lead);
    }
    data.ctrl[i] = mju_clip(target, servo.targets.low, servo.targets.high);
  }
}

void Control::Observe(const mjModel& model, const mjData& data, std::span<float> leads) const {
  for (int i = 0; i < observed_width(); ++i) {
    leads[i] = static_cast<float>(data.ctrl[model.actuator_ctrladr[servos[i].actuator]] -
                                  data.qpos[model.jnt_qposadr[servos[i].joint]]);
  }
}

}  // namespace roam
