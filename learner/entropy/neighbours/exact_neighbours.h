#pragma once

#include <cstdint>
#include <functional>

#include <ATen/core/Tensor.h>

#include "core/nn/compute/chunk_limit.h"

namespace roam {

// As Neighbours, with a row for every point of every group.
struct TensorNeighbours {
  at::Tensor ids;    // int32 [groups * count, k], counting through all the groups.
  at::Tensor radii;  // float64 [groups * count].
};

// The nearest points to some queries by a fast but rounded distance.
struct Candidates {
  at::Tensor ids;        // int64 [groups, queries, wanted], within the group; -1 where it failed.
  at::Tensor estimates;  // float32, likewise: squared distances.
};

// Finds candidates through |x|^2 + |y|^2 - 2 x.y.
struct Proposer {
  // Takes centred float64 `queries` [groups, queries, dim] and `points` [groups, count, dim].
  std::function<Candidates(const at::Tensor& queries, const at::Tensor& points, int64_t wanted)>
      propose;
  double unit_roundoff;      // Of its arithmetic.
  bool holds_all_distances;  // Whether it needs memory for queries x points.
};

// Candidates that ExactNeighbours() asks for: the query, its neighbours, and room to prove that
// none was missed.
constexpr int64_t CandidatesFor(int64_t k) { return k + 3; }

// Measures the candidates again in float64, and compares any query whose answer the rounding leaves
// in doubt with all its group. Waits for the device once, to learn which those are.
TensorNeighbours ExactNeighbours(const at::Tensor& points, int k, const Proposer& proposer,
                                 const ChunkLimit& limit);

}  // namespace roam
