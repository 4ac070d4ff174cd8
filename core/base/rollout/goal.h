#pragma once

#include <span>
#include <vector>

#include "absl/status/status.h"

namespace roam {

// A set of states, by some of their features. Actors test it, so it works with any env server.
//
// Each list is empty or has a number for each feature, and a state must pass all that are given.
struct Goal {
  std::vector<int> features = {};
  std::vector<double> centre = {};  // Of a ball.
  double radius = 0;
  std::vector<double> above = {};  // These two thresholds count as reached when met exactly.
  std::vector<double> below = {};

  bool Contains(std::span<const float> state_features) const;

  // InvalidArgument unless this tests something of a state with `feature_width` features.
  absl::Status Validate(int feature_width) const;
  bool operator==(const Goal&) const = default;
};

}  // namespace roam
