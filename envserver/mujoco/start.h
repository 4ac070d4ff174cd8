#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/base/random.h"
#include "envserver/mujoco/engine.h"

namespace roam {

// The state in which episodes begin, before noise.
struct Start {
  int keyframe = -1;           // -1 for the model's reference pose.
  bool within_limits = false;  // Whether joints are moved into their ranges.
};

// The keyframe named "start", or else the reference pose, as it is.
Start PlainStart(const mjModel& model);

// `name` is a keyframe's, "none", or "auto" for "start", else "home", else the only one.
// InvalidArgument if it is unknown.
absl::StatusOr<Start> FindStart(const mjModel& model, const std::string& name);
// What FindStart() takes for the start that "auto" gives, as plainly as it can be said.
std::string NameOfUsualStart(const mjModel& model);

// Clears `data`, and puts it in the start.
void ResetToStart(const mjModel& model, const Start& start, mjData& data);
// The bodies' places in the start.
DataPtr PoseAtStart(const mjModel& model, const Start& start);

enum class NoiseShape : uint8_t { kUniform, kNormal };

// Added to every coordinate at a reset: U(-size, size), or N(0, size).
struct ResetNoise {
  double position = 0;
  double velocity = 0;
  NoiseShape velocity_shape = NoiseShape::kUniform;
  double heading = 0;  // Turns a free base about the vertical.
};

// `base` is the robot's free joint, which only a heading needs.
void AddResetNoise(const mjModel& model, const Start& start, const ResetNoise& noise, int base,
                   Rng& rng, mjData& data);

}  // namespace roam
