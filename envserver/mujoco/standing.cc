#include "envserver/mujoco/standing.h"

#include <algorithm>
#include <cmath>

#include "envserver/mujoco/model_copy.h"
#include "envserver/mujoco/quantities.h"

namespace roam {
namespace {

constexpr int kStandingSteps = 1000;
constexpr double kStandingTimestep = 0.002;
constexpr double kToppled = 0.5;

// The lowest point at which the robot touches anything else.
std::optional<double> GroundUnder(const mjModel& model, const mjData& data, int root) {
  const auto is_robot = [&](int geom) {
    return geom >= 0 && model.body_rootid[model.geom_bodyid[geom]] == root;
  };
  std::optional<double> ground;
  for (const mjContact& contact : std::span(data.contact, data.ncon)) {
    if (is_robot(contact.geom[0]) == is_robot(contact.geom[1])) continue;
    // A contact lies midway between surfaces that overlap.
    ground = std::min(ground.value_or(HUGE_VAL), contact.pos[2] - contact.dist / 2);
  }
  return ground;
}

}  // namespace

Standing TryStanding(const mjModel& model, const Start& start, const Anatomy& anatomy,
                     std::span<const Servo> servos) {
  const ModelPtr held = CopySharingAssets(model);
  InstallServos(servos, *held);
  held->opt.timestep = kStandingTimestep;
  const DataPtr data = PoseAtStart(*held, start);
  AimAtStart(servos, *held, *data);
  const mjtNum* base = data->qpos + model.jnt_qposadr[anatomy.free_joint];
  Standing standing{.tilt_at_start = TiltOf(base + 3)};
  std::optional<Interval> on_landing;
  try {
    for (int step = 0; step < kStandingSteps; ++step) {
      mj_step(held.get(), data.get());
      if (HasWarned(*data)) return {.tilt_at_start = standing.tilt_at_start, .height = on_landing};
      const std::optional<double> ground = GroundUnder(model, *data, anatomy.root);
      if (!ground) continue;
      standing.height = {.low = *ground, .high = base[2]};
      if (!on_landing) on_landing = standing.height;
    }
  } catch (const MujocoError&) {
    // Episodes will meet this too, and report it.
    return {.tilt_at_start = standing.tilt_at_start, .height = on_landing};
  }
  if (std::abs(TiltOf(base + 3) - standing.tilt_at_start) > kToppled) standing.height = on_landing;
  const double rise = data->qvel[model.jnt_dofadr[anatomy.free_joint] + 2];
  standing.falls_for_ever = !on_landing && rise < -0.1 * mju_norm3(model.opt.gravity) * data->time;
  return standing;
}

}  // namespace roam
