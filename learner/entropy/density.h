#pragma once

#include <cstdint>
#include <vector>

#include "learner/entropy/neighbours/search.h"

namespace roam {

// A density estimate at each particle of one group. Every particle has a cell, which is the ball
// that holds its k neighbours or, for counts, its state.
struct GroupDensity {
  // Thesis equation 8.1. `neighbours` are those of `particles`, and ResolveHeaps() says what
  // `min_radius` does.
  static GroupDensity ByNeighbours(Points particles, Neighbours neighbours, double min_radius);

  // The share of each state, where equal particles are one state.
  static GroupDensity ByCounts(Points particles);

  // In nats.
  double Entropy() const;

  int k = 0;  // 0 for counts.
  // The particles in each one's ball, [particles, k]. For counts, the first in each one's state.
  std::vector<int32_t> cells = {};
  std::vector<double> surprisals = {};  // -ln of the density, or share, at each particle.
  double bias_correction = 0;
  int64_t coincident = 0;  // Particles that lie in a heap of more than k.
};

using GroupDensities = std::vector<GroupDensity>;

// ln of the volume of the ball of radius 1.
double LogUnitBall(int dim);

}  // namespace roam
