#include "learner/rewards/state_rewards.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/status.h"
#include "learner/tensor/point_sets.h"

namespace roam {
namespace {

// From the median, in nats for two dimensions. Particles that coincide would otherwise drown all
// the others.
constexpr float kLargestSurprise = 8;
// What a state with no reference in reach counts as, in references.
constexpr float kSmallestKernelSum = 0.1F;

float Median(std::vector<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace

void CentreAndScale(std::span<float> rewards, double scale) {
  const double mean =
      std::accumulate(rewards.begin(), rewards.end(), 0.0) / static_cast<double>(rewards.size());
  for (float& reward : rewards) reward = static_cast<float>(scale * (reward - mean));
}

Floats EntropyRewards(const GroupEstimators& groups, int64_t steps, const EntropyOptions& options,
                      double scale) {
  Floats rewards(steps);
  const double unit = options.counts ? 1 : std::max(1.0, options.space.dim() / 2.0);
  const auto largest = static_cast<float>(unit) * kLargestSurprise;
  for (int64_t group = 0; group < std::ssize(groups); ++group) {
    const std::span<float> part = Rows(rewards, steps / std::ssize(groups), group);
    groups[group]->Surprises(part);
    const float median = Median({part.begin(), part.end()});
    for (float& reward : part) reward = std::clamp(reward, median - largest, median + largest);
    if (options.group_size > 1) CentreAndScale(part, scale / unit);
  }
  if (options.group_size == 1) CentreAndScale(rewards, scale / unit);
  return rewards;
}

absl::StatusOr<Floats> DensityRewards(Points states, Points visited, const AlgorithmConfig& config,
                                      Compute compute) {
  Floats projected_states;
  Floats projected_visited;
  if (const int dim = config.components; dim > 0) {
    ROAM_ASSIGN_OR_RETURN(projected_states, ProjectOnPrincipalAxes(states, visited, dim));
    ROAM_ASSIGN_OR_RETURN(projected_visited, ProjectOnPrincipalAxes(visited, visited, dim));
    states = {.values = projected_states, .dim = dim};
    visited = {.values = projected_visited, .dim = dim};
  }
  ROAM_ASSIGN_OR_RETURN(Floats rewards, KernelSums(states, visited, config.bandwidth, compute));
  for (float& reward : rewards) reward = -std::log(reward + kSmallestKernelSum);
  CentreAndScale(rewards, config.reward_scale);
  return rewards;
}

}  // namespace roam
