#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/rollout/trajectories.h"
#include "learner/entropy/estimator.h"
#include "learner/knn/search.h"

namespace roam {

// The space in which entropy is measured: some of an environment's features, each times a scale.
struct ParticleSpace {
  std::vector<int> features;
  std::vector<double> scales = {};    // Empty for all 1.
  std::vector<Interval> limits = {};  // Values are clipped to these before scaling. Empty for none.

  int dim() const { return static_cast<int>(features.size()); }

  // Appends a particle for each of the `rows` of all `width` features.
  void Append(std::span<const float> rows, int width, std::vector<float>& particles) const;

  // The particles of `count` trajectories from `first` on: [steps, dim].
  std::vector<float> Extract(const Trajectories& batch, int first, int count) const;
};

// How a batch is cut into groups, and each group's entropy estimated.
struct EntropyOptions {
  ParticleSpace space;
  int group_size = 0;
  int k = 0;
  double min_radius = 0;
  bool counts = false;  // In place of neighbours.
  bool count_start = false;
};

using GroupEstimators = std::vector<std::unique_ptr<GroupEstimator>>;

// The estimator of one group of `batch`, for options that count.
std::unique_ptr<GroupEstimator> CountGroup(const Trajectories& batch, const EntropyOptions& options,
                                           int group);

// One estimator per group of `batch`.
absl::StatusOr<GroupEstimators> EstimateGroups(const Trajectories& batch,
                                               const EntropyOptions& options,
                                               const NeighbourSearch& search, ThreadPool& pool);

}  // namespace roam
