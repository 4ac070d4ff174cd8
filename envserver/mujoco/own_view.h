#pragma once

#include <array>
#include <span>

#include "envserver/mujoco/engine.h"

namespace roam {

// A base's x and y.
using Place = std::array<double, 2>;

inline constexpr int kOwnViewWidth = 14;

// What the body of the free joint `base` can tell of itself: its height; the direction of gravity
// and its linear and angular velocity, in its frame; the way from `start`, ahead and to the left;
// and the cosine and sine of its heading.
void ObserveOwnView(const mjModel& model, const mjData& data, int base, const Place& start,
                    std::span<float> view);

}  // namespace roam
