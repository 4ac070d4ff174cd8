#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/nn/compute/compute.h"
#include "core/nn/compute/tensor.h"
#include "learner/entropy/density.h"

namespace roam {

// The entropy that another policy would give each group of a batch, by importance sampling (thesis
// equations 8.2 and 8.3).
//
// `log_ratios` is float64 [groups, trajectories, horizon], and holds ln pi'(a | s) - ln pi(a | s)
// for the action that led to each particle. Further particles are first states, which no action led
// to. Finite ratios give finite results.
class WeightedEntropy {
 public:
  struct Estimate {
    Tensor entropies;  // [groups]
    Tensor kls;        // [groups]: from the sampled state distribution to the other policy's.
  };

  WeightedEntropy(GroupDensities groups, Compute compute);

  absl::StatusOr<Estimate> At(const Tensor& log_ratios) const;

  // The gradient by the log-ratios of the mean entropy of the `chosen` groups.
  absl::StatusOr<Tensor> Gradient(const Tensor& log_ratios, const std::vector<int>& chosen) const;

 private:
  // Consecutive groups that are computed together.
  struct Chunk {
    Tensor Of(const Tensor& per_group) const {
      return per_group.narrow(0, first, surprisals.size(0));
    }

    int64_t first;
    Tensor cells;       // As a density's, counting through the chunk.
    Tensor surprisals;  // [groups, particles]
  };

  Estimate InChunk(const Chunk& chunk, const Tensor& log_ratios) const;
  // ln of the weight in each particle's cell.
  Tensor LogMasses(const Tensor& log_weights, const Tensor& cells) const;

  Compute compute_;
  int k_;
  double bias_correction_;
  std::vector<Chunk> chunks_;
};

}  // namespace roam
