#pragma once

#include <memory>

#include <ATen/core/Tensor.h>

#include "core/nn/device.h"
#include "learner/entropy/particles.h"
#include "learner/tensor/chunk_limit.h"
#include "learner/tensor/exact_neighbours.h"

namespace roam {

// GroupEstimator for all the groups of a batch at once, in float64 tensors. Every call gives the
// same bytes each time, and throws as LibTorch does.
class TensorEstimator {
 public:
  struct Estimate {
    at::Tensor entropies;  // [groups]
    at::Tensor kls;        // [groups]
  };

  virtual ~TensorEstimator() = default;

  virtual int64_t Coincident() const = 0;
  virtual at::Tensor Entropies() const = 0;

  // `log_ratios` is [trajectories, horizon].
  virtual Estimate Weigh(const at::Tensor& log_ratios, const ChunkLimit& limit) = 0;

  // The derivative of each of `groups`' entropies by its own log-ratios, where Weigh() last had
  // them: [trajectories, horizon].
  virtual at::Tensor Differentiate(const at::Tensor& groups, int64_t horizon,
                                   const ChunkLimit& limit) const = 0;
};

// KnnEstimator on `device`, where `neighbours` lie; it overwrites their rows of coincident
// particles. `particles` are those of all groups. Waits for the device, which the estimator never
// does.
std::unique_ptr<TensorEstimator> MakeKnnTensorEstimator(Points particles,
                                                        const TensorNeighbours& neighbours,
                                                        int64_t groups, double min_radius,
                                                        Device device);

// Computes on the host, and answers on `device`. For counts, which are too cheap to move.
std::unique_ptr<TensorEstimator> MakeHostEstimator(GroupEstimators groups, Device device);

// The indices of all members of `groups`, where group g has members g * size to (g + 1) * size - 1.
at::Tensor Members(const at::Tensor& groups, int64_t size);

}  // namespace roam
