#include "learner/entropy/particles.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "learner/entropy/count_estimator.h"
#include "learner/entropy/knn_estimator.h"

namespace roam {

void ParticleSpace::Append(std::span<const float> rows, int width,
                           std::vector<float>& particles) const {
  particles.reserve(particles.size() + rows.size() / width * dim());
  for (size_t row = 0; row < rows.size(); row += width) {
    for (int axis = 0; axis < dim(); ++axis) {
      double value = rows[row + features[axis]];
      if (!limits.empty()) value = std::clamp(value, limits[axis].low, limits[axis].high);
      particles.push_back(static_cast<float>(value * (scales.empty() ? 1 : scales[axis])));
    }
  }
}

std::vector<float> ParticleSpace::Extract(const Trajectories& batch, int first, int count) const {
  std::vector<float> particles;
  Append(Rows(batch.features, int64_t{batch.horizon} * batch.feature_width, first, count),
         batch.feature_width, particles);
  return particles;
}

std::unique_ptr<GroupEstimator> CountGroup(const Trajectories& batch, const EntropyOptions& options,
                                           int group) {
  const int first = group * options.group_size;
  const int starts = options.count_start ? options.group_size : 0;
  std::vector<float> particles = options.space.Extract(batch, first, options.group_size);
  options.space.Append(Rows(batch.start_features, batch.feature_width, first, starts),
                       batch.feature_width, particles);
  return std::make_unique<CountEstimator>(Points{.values = particles, .dim = options.space.dim()},
                                          starts);
}

absl::StatusOr<GroupEstimators> EstimateGroups(const Trajectories& batch,
                                               const EntropyOptions& options,
                                               const NeighbourSearch& search, ThreadPool& pool) {
  const int dim = options.space.dim();
  GroupEstimators groups(batch.count / options.group_size);
  const auto estimate = [&](int64_t group) -> absl::Status {
    if (options.counts) {
      groups[group] = CountGroup(batch, options, static_cast<int>(group));
      return absl::OkStatus();
    }
    const std::vector<float> particles = options.space.Extract(
        batch, static_cast<int>(group) * options.group_size, options.group_size);
    const Points points{.values = particles, .dim = dim};
    ROAM_ASSIGN_OR_RETURN(Neighbours neighbours, search.Find(points, options.k, pool));
    groups[group] =
        std::make_unique<KnnEstimator>(points, std::move(neighbours), options.min_radius);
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
