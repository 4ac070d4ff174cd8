#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "envserver/domain/domain.h"
#include "envserver/mujoco/quantities.h"

namespace roam {

enum class NoiseShape : uint8_t { kUniform, kNormal };

// Added to every coordinate at a reset: U(-size, size), or N(0, size).
struct ResetNoise {
  double position = 0;
  double velocity = 0;
  NoiseShape velocity_shape = NoiseShape::kUniform;
};

// How a model is run.
struct RobotRules {
  int frame_skip = 1;
  ResetNoise reset_noise = {};
  bool scale_actions = false;  // From ±1 to each actuator's range.
  double max_speed = 1000;     // Beyond it, a simulation counts as diverged.
  bool clock = false;          // Whether the steps since the reset are observed, in thousands.
};

// A model, and what is read from it.
struct Robot {
  std::shared_ptr<const mjModel> model;
  std::vector<Quantity> observed;
  std::vector<Quantity> unobserved;  // Features that follow those of the observation.
};

// The torso's x and y.
using Place = std::array<double, 2>;

// For a robot whose first joint is its torso's free one.
struct RobotTask {
  // Only the positions and velocities of `data` are current. Null for no reward.
  std::function<bool(const mjData& data, const Place& start)> arrived = nullptr;
  // Positions, then velocities. Null for the usual reset.
  std::function<std::span<const float>(Rng& rng)> draw_start = nullptr;
  // Null if it is set in every CMP.
  std::function<bool(int cmp)> is_set_in = nullptr;
};

Space ActionSpace(const mjModel& model, const RobotRules& rules);

// `robots` has one for each CMP. It and `rules` must outlive the result.
std::unique_ptr<Simulation> MakeRobotSimulation(
    const std::vector<std::shared_ptr<const Robot>>& robots, const RobotRules& rules,
    RobotTask task = {});

}  // namespace roam
