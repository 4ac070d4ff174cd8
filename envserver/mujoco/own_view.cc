#include "envserver/mujoco/own_view.h"

#include <algorithm>
#include <cmath>

namespace roam {

void ObserveOwnView(const mjModel& model, const mjData& data, int base, const Place& start,
                    std::span<float> view) {
  const mjtNum* position = data.qpos + model.jnt_qposadr[base];
  const mjtNum* velocity = data.qvel + model.jnt_dofadr[base];
  std::array<mjtNum, 9> rotation{};
  mju_quat2Mat(rotation.data(), position + 3);
  std::array<mjtNum, 3> linear{};
  mju_mulMatTVec3(linear.data(), rotation.data(), velocity);
  const double heading = std::atan2(rotation[3], rotation[0]);
  const double cos = std::cos(heading);
  const double sin = std::sin(heading);
  const double x = position[0] - start[0];
  const double y = position[1] - start[1];
  // MuJoCo keeps a free joint's angular velocity in the body's frame already.
  const std::array<double, kOwnViewWidth> values = {
      position[2],       -rotation[6],      -rotation[7], -rotation[8], linear[0],
      linear[1],         linear[2],         velocity[3],  velocity[4],  velocity[5],
      cos * x + sin * y, cos * y - sin * x, cos,          sin};
  std::ranges::transform(values, view.begin(),
                         [](double value) { return static_cast<float>(value); });
}

}  // namespace roam
