#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "learner/entropy/neighbours/search.h"

namespace roam {

// What takes the place of some rows of a group's Neighbours.
struct HeapRows {
  std::vector<int64_t> particles;
  std::vector<int32_t> ids;   // [particles, k]
  std::vector<double> radii;  // [particles]
};

// A particle coincides if its k-th neighbour is nearer than `min_radius`. Its ball has no volume to
// speak of, so k is raised to the size m of its heap, and the ball reaches the nearest particle
// outside. A heap that lies apart must not pass for a wide one, so the ball is no larger than the
// median ball of the particles that do not coincide. Only if the whole group is one heap does
// `min_radius` stand in.
//
// Returns the rows of the coincident particles in the estimators' terms: k members of the heap,
// and the radius at which k particles have the density that the m have.
HeapRows ResolveHeaps(Points particles, std::span<const double> radii, int k, double min_radius);

}  // namespace roam
