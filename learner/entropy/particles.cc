#include "learner/entropy/particles.h"

#include <utility>

#include "core/base/status.h"

namespace roam {

std::vector<float> ParticleSpace::Extract(const Trajectories& batch, int first, int count) const {
  const int64_t steps = int64_t{count} * batch.horizon;
  std::vector<float> particles(steps * dim());
  for (int64_t step = 0; step < steps; ++step) {
    const auto all =
        Rows(batch.features, batch.feature_width, int64_t{first} * batch.horizon + step);
    for (int axis = 0; axis < dim(); ++axis) {
      particles[step * dim() + axis] =
          static_cast<float>(all[features[axis]] * (scales.empty() ? 1 : scales[axis]));
    }
  }
  return particles;
}

absl::StatusOr<std::vector<GroupEstimator>> EstimateGroups(const Trajectories& batch,
                                                           const EntropyOptions& options,
                                                           const NeighbourSearch& search,
                                                           ThreadPool& pool) {
  const int dim = options.space.dim();
  std::vector<GroupEstimator> groups(batch.count / options.group_size);
  const auto estimate = [&](int64_t group) -> absl::Status {
    const std::vector<float> particles = options.space.Extract(
        batch, static_cast<int>(group) * options.group_size, options.group_size);
    ROAM_ASSIGN_OR_RETURN(Neighbours neighbours,
                          search.Find({.values = particles, .dim = dim}, options.k, pool));
    groups[group] = GroupEstimator(std::move(neighbours), dim, options.min_radius);
    return absl::OkStatus();
  };
  // Too few groups to keep every thread busy share the threads one after another.
  if (std::ssize(groups) >= 4 * int64_t{pool.threads()}) {
    ROAM_RETURN_IF_ERROR(pool.ForEach(std::ssize(groups), estimate));
  } else {
    for (int64_t group = 0; group < std::ssize(groups); ++group)
      ROAM_RETURN_IF_ERROR(estimate(group));
  }
  return groups;
}

}  // namespace roam
