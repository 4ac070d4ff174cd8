#include "envserver/mujoco/servos.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "envserver/mujoco/rounding.h"

namespace roam {
namespace {

// The error, in radians, at which a motor gives all it has. Legs yield, and arms must not sag.
constexpr double kLegGive = 0.8;
constexpr double kArmGive = 0.1;
// A leg's kv over its kp, in seconds, as is usual on real quadrupeds.
constexpr double kLegLag = 0.0235;
// In radians a second. A stiffer servo would ring at steps of 5 ms.
constexpr double kFastestServo = 150;
constexpr Interval kAnything = {.low = -HUGE_VAL, .high = HUGE_VAL};

Interval Overlap(const Interval& a, const Interval& b) {
  return {.low = std::max(a.low, b.low), .high = std::min(a.high, b.high)};
}

Interval Times(const Interval& interval, double factor) {
  return {.low = std::min(interval.low * factor, interval.high * factor),
          .high = std::max(interval.low * factor, interval.high * factor)};
}

Interval LimitOf(const mjtBool* limited, const mjtNum* ranges, int row) {
  return limited[row] ? RowAsInterval(ranges, row) : kAnything;
}

double GearOf(const mjModel& model, int actuator) {
  return model.actuator_gear[int64_t{6} * model.actuator_outadr[actuator]];
}

Interval ControlsOf(const mjModel& model, int actuator) {
  return LimitOf(model.actuator_ctrllimited, model.actuator_ctrlrange,
                 model.actuator_ctrladr[actuator]);
}

// Before the gear. A motor is also bounded by its controls.
Interval ForcesOf(const mjModel& model, const Servo& servo) {
  const Interval forces =
      LimitOf(model.actuator_forcelimited, model.actuator_forcerange, servo.actuator);
  if (servo.is_own) return forces;
  return Overlap(forces,
                 Times(ControlsOf(model, servo.actuator), GainOf(model, servo.actuator)[0]));
}

std::optional<Servo> AsServo(const mjModel& model, int actuator) {
  Servo servo{.actuator = actuator, .joint = JointOfActuator(model, actuator)};
  if (servo.joint < 0 || model.actuator_gaintype[actuator] != mjGAIN_FIXED ||
      model.actuator_plugin[actuator] >= 0 || model.actuator_ctrlnum[actuator] != 1) {
    return std::nullopt;
  }
  const double gear = GearOf(model, actuator);
  const double gain = GainOf(model, actuator)[0];
  const std::span<const mjtNum> bias = BiasOf(model, actuator);
  const int dynamics = model.actuator_dyntype[actuator];
  const bool filtered = (dynamics == mjDYN_FILTER || dynamics == mjDYN_FILTEREXACT) &&
                        !model.actuator_actlimited[actuator];
  servo.is_own = model.actuator_biastype[actuator] == mjBIAS_AFFINE && gain > 0 && bias[0] == 0 &&
                 bias[1] == -gain && bias[2] <= 0 && (dynamics == mjDYN_NONE || filtered);
  const bool is_motor = model.actuator_biastype[actuator] == mjBIAS_NONE && dynamics == mjDYN_NONE;
  if (gear == 0 || gain == 0 || !(servo.is_own || is_motor)) return std::nullopt;

  const Interval forces =
      Overlap(Times(ForcesOf(model, servo), gear),
              LimitOf(model.jnt_actfrclimited, model.jnt_actfrcrange, servo.joint));
  servo.strength = std::min(-forces.low, forces.high);
  servo.targets = LimitOf(model.jnt_limited, model.jnt_range, servo.joint);
  if (servo.is_own) {
    servo.kp = gain * gear * gear;
    servo.kv = std::abs(bias[2]) * gear * gear;
    servo.targets = Overlap(servo.targets, Times(ControlsOf(model, actuator), 1 / gear));
  }
  // What can only push one way cannot hold a joint.
  return servo.strength > 0 && servo.targets.length() > 0 ? std::optional(servo) : std::nullopt;
}

// How far the robot extends from its root.
double SizeOf(const mjModel& model, const mjData& start, int64_t root) {
  double size = 0;
  for (int64_t geom = 0; geom < model.ngeom; ++geom) {
    if (model.body_rootid[model.geom_bodyid[geom]] != root) continue;
    size = std::max(size, mju_dist3(start.geom_xpos + 3 * geom, start.xpos + 3 * root) +
                              model.geom_rbound[geom]);
  }
  return size > 0 ? size : model.stat.extent;
}

// With all other joints held.
double InertiaAt(const mjModel& model, const mjData& start, int dof) {
  std::vector<mjtNum> unit(model.nv);
  std::vector<mjtNum> column(model.nv);
  unit[dof] = 1;
  mj_mulM(&model, &start, column.data(), unit.data());
  return column[dof];
}

void ChooseGains(const mjModel& model, const Anatomy& anatomy, const mjData& start,
                 std::vector<Servo>& servos) {
  const auto work = [](const Servo& servo) { return servo.strength * servo.radian; };
  std::vector<double> works(servos.size());
  std::ranges::transform(servos, works.begin(), work);
  std::ranges::sort(works);
  const bool legged = anatomy.kind == RobotKind::kLegged;
  for (Servo& servo : servos) {
    if (servo.is_own) continue;
    const int dof = model.jnt_dofadr[servo.joint];
    // A knee has a stronger motor to bear more, not to be stiffer.
    const double wanted =
        legged ? std::min(work(servo), works[works.size() / 2]) / kLegGive : work(servo) / kArmGive;
    const double stable = kFastestServo * kFastestServo / model.dof_invweight0[dof];
    servo.kp = ToDigits(std::min(wanted / (servo.radian * servo.radian), stable), 2);
    servo.kv = ToDigits(
        legged ? kLegLag * servo.kp : 2 * std::sqrt(servo.kp * InertiaAt(model, start, dof)), 2);
  }
}

}  // namespace

std::vector<Servo> FindServos(const mjModel& model, const Anatomy& anatomy, mjData& start) {
  mj_comPos(&model, &start);
  mj_tendon(&model, &start);
  mj_makeM(&model, &start);
  const double size = SizeOf(model, start, anatomy.root);
  // About what real robots have, for their weight and size.
  const double usual_torque = 0.4 * 9.81 * model.body_subtreemass[anatomy.root] * size;
  std::vector<Servo> servos;
  for (int actuator = 0; actuator < model.nactuator; ++actuator) {
    std::optional<Servo> servo = AsServo(model, actuator);
    if (!servo || std::ranges::count(servos, servo->joint, &Servo::joint) > 0) continue;
    const bool limited = model.jnt_limited[servo->joint];
    // A wheel on a leg has to keep turning.
    if (anatomy.kind == RobotKind::kLegged && !limited && !servo->is_own) continue;
    if (model.jnt_type[servo->joint] == mjJNT_SLIDE)
      servo->radian = limited ? servo->targets.length() / std::numbers::pi : size;
    if (std::isinf(servo->strength)) servo->strength = usual_torque / servo->radian;
    servo->start = mju_clip(start.qpos[model.jnt_qposadr[servo->joint]], servo->targets.low,
                            servo->targets.high);
    servos.push_back(*servo);
  }
  ChooseGains(model, anatomy, start, servos);
  return servos;
}

void InstallServos(std::span<const Servo> servos, mjModel& model) {
  model.opt.integrator = mjINT_IMPLICITFAST;
  for (const Servo& servo : servos) {
    const int64_t actuator = servo.actuator;
    if (const Interval forces = ForcesOf(model, servo); std::isfinite(forces.length())) {
      model.actuator_forcelimited[actuator] = true;
      model.actuator_forcerange[2 * actuator] = forces.low;
      model.actuator_forcerange[2 * actuator + 1] = forces.high;
    }
    model.actuator_ctrllimited[model.actuator_ctrladr[actuator]] = false;
    model.actuator_biastype[actuator] = mjBIAS_AFFINE;
    // The gear stays, since the actuator's armature and damping depend on it.
    const double gear = GearOf(model, servo.actuator);
    GainOf(model, actuator)[0] = servo.kp / gear;
    std::ranges::copy(std::array{0.0, -servo.kp / (gear * gear), -servo.kv / (gear * gear)},
                      BiasOf(model, actuator).begin());
  }
}

void AimAtStart(std::span<const Servo> servos, const mjModel& model, mjData& data) {
  for (const Servo& servo : servos) {
    data.ctrl[model.actuator_ctrladr[servo.actuator]] = servo.start;
    if (const int filter = model.actuator_actadr[servo.actuator]; filter >= 0)
      data.act[filter] = servo.start;
  }
}

}  // namespace roam
