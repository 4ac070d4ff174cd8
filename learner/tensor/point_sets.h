#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "learner/knn/search.h"
#include "learner/optimise/pass.h"

// Dense arithmetic between sets of points, for rewards. Unlike NeighbourSearch it is in float32,
// and so not exact. It repeats to the byte all the same.

namespace roam {

// For each query, the distances to its `k` nearest references, nearest first: [queries, k].
absl::StatusOr<Floats> NearestDistances(Points queries, Points references, int k, Compute compute);

// For each query, the sum over the references of the Epanechnikov kernel max(0, 1 - (r /
// bandwidth)^2).
absl::StatusOr<Floats> KernelSums(Points queries, Points references, double bandwidth,
                                  Compute compute);

// The coordinates of `points` along the first `components` principal axes of `references`.
absl::StatusOr<Floats> ProjectOnPrincipalAxes(Points points, Points references, int components);

struct ContrastiveScore {
  double loss = 0;
  Floats ascent;  // The negative derivative of the loss by the codes.
};

// SimCLR's loss (Chen et al., 2020), where rows 2i and 2i + 1 are two views of one state.
absl::StatusOr<ContrastiveScore> ScoreContrast(Points codes, double temperature);

}  // namespace roam
