#include "envserver/mujoco/start.h"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

int UsualKeyframe(const mjModel& model) {
  for (const char* name : {"start", "home"}) {
    if (const int key = mj_name2id(&model, mjOBJ_KEY, name); key >= 0) return key;
  }
  return model.nkey == 1 ? 0 : -1;
}

void MoveWithinLimits(const mjModel& model, mjData& data) {
  for (int joint = 0; joint < model.njnt; ++joint) {
    if (!model.jnt_limited[joint]) continue;
    mjtNum* position = data.qpos + model.jnt_qposadr[joint];
    const Interval range = RowAsInterval(model.jnt_range, joint);
    if (model.jnt_type[joint] != mjJNT_BALL) {
      *position = mju_clip(*position, range.low, range.high);
      continue;
    }
    std::array<mjtNum, 3> axis{};
    mju_quat2Vel(axis.data(), position, 1);
    if (mju_normalize3(axis.data()) > range.high)
      mju_axisAngle2Quat(position, axis.data(), range.high);
  }
}

void TurnBase(const mjModel& model, int base, double angle, mjData& data) {
  constexpr std::array<mjtNum, 3> kVertical = {0, 0, 1};
  std::array<mjtNum, 4> turn{};
  mju_axisAngle2Quat(turn.data(), kVertical.data(), angle);
  mjtNum* orientation = data.qpos + model.jnt_qposadr[base] + 3;
  mju_mulQuat(orientation, turn.data(), orientation);
  mjtNum* velocity = data.qvel + model.jnt_dofadr[base];
  mju_rotVecQuat(velocity, velocity, turn.data());
}

}  // namespace

Start PlainStart(const mjModel& model) {
  return {.keyframe = mj_name2id(&model, mjOBJ_KEY, "start")};
}

absl::StatusOr<Start> FindStart(const mjModel& model, const std::string& name) {
  const int key = name == "auto"   ? UsualKeyframe(model)
                  : name == "none" ? -1
                                   : mj_name2id(&model, mjOBJ_KEY, name.c_str());
  if (key >= 0 || name == "auto" || name == "none")
    return Start{.keyframe = key, .within_limits = true};
  std::vector<std::string> known = {"none"};
  for (int i = 0; i < model.nkey; ++i) {
    if (const char* other = mj_id2name(&model, mjOBJ_KEY, i)) known.emplace_back(other);
  }
  return BadInput("the model has no keyframe ", Quoted(name), "; ", Suggestion(name, known));
}

std::string NameOfUsualStart(const mjModel& model) {
  const int key = UsualKeyframe(model);
  if (key < 0) return "none";
  const char* name = mj_id2name(&model, mjOBJ_KEY, key);
  return name != nullptr && IsUtf8(name) && std::string_view(name) != "none" ? name : "auto";
}

void ResetToStart(const mjModel& model, const Start& start, mjData& data) {
  mj_resetDataKeyframe(&model, &data, start.keyframe);
  if (start.within_limits) MoveWithinLimits(model, data);
}

DataPtr PoseAtStart(const mjModel& model, const Start& start) {
  DataPtr data(mj_makeData(&model));
  ResetToStart(model, start, *data);
  mj_kinematics(&model, data.get());
  return data;
}

void AddResetNoise(const mjModel& model, const Start& start, const ResetNoise& noise, int base,
                   Rng& rng, mjData& data) {
  for (mjtNum& position : std::span(data.qpos, model.nq))
    position += noise.position * rng.Uniform(-1, 1);
  for (mjtNum& velocity : std::span(data.qvel, model.nv)) {
    velocity += noise.velocity *
                (noise.velocity_shape == NoiseShape::kNormal ? rng.Normal() : rng.Uniform(-1, 1));
  }
  if (noise.heading > 0) TurnBase(model, base, noise.heading * rng.Uniform(-1, 1), data);
  if (start.within_limits) MoveWithinLimits(model, data);
}

}  // namespace roam
