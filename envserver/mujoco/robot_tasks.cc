#include "envserver/mujoco/robot_tasks.h"

#include <cmath>

#include "envserver/mujoco/fallen_starts.h"

namespace roam {
namespace {

enum Axis : uint8_t { kX, kY, kZ };

RobotTask Reach(Axis axis, double threshold) {
  return {.arrived = [=](const mjData& data, const Place& /*start*/) {
    return data.qpos[axis] >= threshold;
  }};
}

// The hips are the points (±0.2, ±0.2, 0) of the torso's frame.
double HeightOfLowestHip(const mjData& data) {
  std::array<mjtNum, 9> rotation{};
  mju_quat2Mat(rotation.data(), data.qpos + 3);
  return data.qpos[kZ] - 0.2 * (std::abs(rotation[6]) + std::abs(rotation[7]));
}

}  // namespace

std::map<std::string, RobotTask> AntTasks(const RobotRules& rules) {
  constexpr double kFar = 7;
  static FallenStarts upside_down("ant.xml", rules, 0.3);
  const auto upright = [](const mjData& data, const Place& /*start*/) {
    return HeightOfLowestHip(data) >= 0.8;
  };
  const auto far_away = [](const mjData& data, const Place& start) {
    return std::hypot(data.qpos[kX] - start[kX], data.qpos[kY] - start[kY]) > kFar;
  };
  const auto draw_start = [](Rng& rng) { return upside_down.Draw(rng); };
  return {{"escape", {.arrived = upright, .draw_start = draw_start}},
          {"jump", Reach(kZ, 3)},
          {"navigate", Reach(kX, kFar)},
          {"navigate-radial", {.arrived = far_away}}};
}

std::map<std::string, RobotTask> HumanoidTasks(const RobotRules& rules) {
  static FallenStarts lying("humanoid.xml", rules, 1);
  RobotTask up = Reach(kZ, 1);
  up.draw_start = [](Rng& rng) { return lying.Draw(rng); };
  return {{"up", up}};
}

std::vector<RobotTask> StairsGoals() {
  std::vector<RobotTask> goals(8);
  for (int i = 0; i < std::ssize(goals); ++i) goals[i] = Reach(kX, 2.75 + 0.25 * i);
  return goals;
}

}  // namespace roam
