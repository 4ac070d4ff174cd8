#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "envserver/domain/domain.h"
#include "envserver/mujoco/robot.h"

namespace roam {

// For a robot whose first joint is its torso's free one.
struct RobotTask {
  // Only the positions and velocities of `data` are current. Null for no reward.
  std::function<bool(const mjData& data, const Place& start)> arrived = nullptr;
  // Positions, then velocities. Null for the usual reset.
  std::function<std::span<const float>(Rng& rng)> draw_start = nullptr;
  // Null if it is set in every CMP.
  std::function<bool(int cmp)> is_set_in = nullptr;
};

// `robots` has one for each CMP. It and `rules` must outlive the result.
std::unique_ptr<Simulation> MakeRobotSimulation(
    const std::vector<std::shared_ptr<const Robot>>& robots, const RobotRules& rules,
    RobotTask task = {});

}  // namespace roam
