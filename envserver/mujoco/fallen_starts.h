#pragma once

#include <array>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "envserver/mujoco/robot_simulation.h"

namespace roam {

// A pool of states in which a built-in robot has fallen over under random actions. Each is
// simulated when first drawn, and depends only on its place in the pool.
//
// Threads: calls may overlap.
class FallenStarts {
 public:
  // The robot has fallen once its torso is below `height`.
  FallenStarts(std::string model, const RobotRules& rules, double height);

  // Positions, then velocities. Valid as long as the pool is.
  std::span<const float> Draw(Rng& rng);

 private:
  static constexpr int kSize = 100;

  struct Start {
    std::mutex mutex;
    std::vector<float> state;  // Empty until first drawn, then constant.
  };

  std::vector<float> Fall(int place) const;

  std::string model_;
  RobotRules rules_;
  double height_;
  std::array<Start, kSize> starts_;
};

}  // namespace roam
