#pragma once

#include <span>
#include <vector>

#include "core/base/interval.h"
#include "core/base/rollout/trajectories.h"

namespace roam {

// The space in which entropy is measured: some of an environment's features, each times a scale.
struct ParticleSpace {
  std::vector<int> features;
  std::vector<double> scales = {};    // Empty for all 1.
  std::vector<Interval> limits = {};  // Values are clipped to these before scaling. Empty for none.

  // Axes that a batch's particles measure from their episode's first step, times `object_scale`.
  std::vector<int> objects = {};
  double object_scale = 1;

  int dim() const { return static_cast<int>(features.size()); }

  // A particle for each of the `rows` of all `width` features.
  std::vector<float> Extract(std::span<const float> rows, int width) const;
  // One for each step.
  std::vector<float> Extract(const Trajectories& batch) const;
};

}  // namespace roam
