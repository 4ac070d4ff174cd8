#include "learner/rewards/density_reward.h"

#include "core/base/config/key_error.h"
#include "learner/rewards/point_sets.h"

namespace roam {

DensityReward::Options DensityReward::Options::Read(Settings settings) {
  return {.replay_size = Reservoir::ReadCapacity(settings),
          .bandwidth = settings.Number("bandwidth", 0.1, Between(1e-9, 1e9)),
          .components = settings.Integer("components", 0, AtLeast(0))};
}

absl::Status DensityReward::Options::Check(const Setup& setup, RamEstimate& ram) const {
  Reservoir::Estimate(replay_size, setup, ram);
  const int dim = setup.entropy().options().features.dim();
  if (components <= dim) return absl::OkStatus();
  return KeyError("algorithm.components",
                  absl::StrCat("expected at most the ", dim, " features, got ", components));
}

void DensityReward::Fit(const Batch& batch) {
  visited_.Clear();
  visited_.Add(StatesOf(batch, setup_), batch.plan);
}

absl::StatusOr<Tensor> DensityReward::Compute(const Batch& batch) const {
  // What a state with no reference in reach counts as, in references.
  constexpr double kSmallestKernelSum = 0.1;
  Tensor states = StatesOf(batch, setup_);
  Tensor visited = visited_.SampleOr(states, batch.plan);
  if (options_.components > 0) {
    const Tensor axes = PrincipalAxes(visited, options_.components);
    states = states.mm(axes);
    visited = visited.mm(axes);
  }
  ROAM_ASSIGN_OR_RETURN(const Tensor sums,
                        KernelSums(states, visited, options_.bandwidth, setup_.compute));
  return Centred(-(sums + kSmallestKernelSum).log());
}

}  // namespace roam
