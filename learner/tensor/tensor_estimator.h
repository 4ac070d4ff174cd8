#pragma once

#include <ATen/core/Tensor.h>

#include "learner/tensor/chunk_limit.h"
#include "learner/tensor/exact_neighbours.h"

namespace roam {

// GroupEstimator for all the groups of a batch at once, in float64 tensors. No call waits for the
// device, and every one gives the same bytes each time. Calls throw as LibTorch does.
class TensorEstimator {
 public:
  struct Estimate {
    at::Tensor entropies;    // [groups]
    at::Tensor kls;          // [groups]
    at::Tensor log_weights;  // [groups, particles]: ln w
    at::Tensor log_masses;   // [groups, particles]: ln W
  };

  TensorEstimator() = default;
  TensorEstimator(const TensorNeighbours& neighbours, int64_t groups, int dim, double min_radius);

  const at::Tensor& coincident() const { return coincident_; }
  at::Tensor Entropies() const;

  // `log_ratios` is [trajectories, horizon].
  Estimate Weighted(const at::Tensor& log_ratios, const ChunkLimit& limit) const;

  // The derivative of each of `groups`' entropies by its own log-ratios: [trajectories, horizon].
  at::Tensor Differentiate(const Estimate& estimate, const at::Tensor& groups, int64_t horizon,
                           const ChunkLimit& limit) const;

 private:
  at::Tensor SumIntoNeighbours(const at::Tensor& values, const at::Tensor& groups,
                               const ChunkLimit& limit) const;
  int k() const { return static_cast<int>(ids_.size(1)); }
  double LogParticlesPerNeighbour() const;

  at::Tensor ids_;
  at::Tensor log_volumes_;  // [groups, particles]
  at::Tensor coincident_;
};

// The indices of all members of `groups`, where group g has members g * size to (g + 1) * size - 1.
at::Tensor Members(const at::Tensor& groups, int64_t size);

}  // namespace roam
