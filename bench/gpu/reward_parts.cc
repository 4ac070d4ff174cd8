#include "bench/gpu/reward_parts.h"

#include "core/base/status.h"
#include "learner/tensor/point_sets.h"

namespace roam {

absl::StatusOr<std::map<std::string, Vector>> ComputeRewardParts(Compute compute) {
  constexpr int kRows = 4000;
  constexpr int kEpisode = 50;
  constexpr int kWidth = 8;
  Rng rng(0);
  InputTable table;
  table.Resize(kRows, kWidth);
  for (float& value : table.rows) value = static_cast<float>(rng.Normal());
  for (int row = 0; row < kRows; row += kEpisode) table.fresh[row] = 1;
  const RowIds rows = FirstRows(kRows);

  std::map<std::string, Vector> parts;
  for (const int units : {0, 16}) {
    const PolicyWeights policy = InitialWeights(
        {.observation_width = kWidth,
         .hidden = {64, 64},
         .activation = Activation::kTanh,
         .outputs = 2,
         .memory = {.kind = units > 0 ? MemoryKind::kGru : MemoryKind::kNone, .units = units}},
        -0.5, 0);
    Runner runner(policy.architecture, table, compute);
    Vector direction(policy.parameters.size());
    for (double& value : direction) value = rng.Normal();
    ROAM_ASSIGN_OR_RETURN(const LinearMap fisher, DampedFisher(policy, runner, rows, 0));
    ROAM_ASSIGN_OR_RETURN(parts[units > 0 ? "GRU's Fisher" : "MLP's Fisher"], fisher(direction));
  }
  const std::span<const float> all = table.rows;
  const Points queries{.values = all.first(all.size() / 2), .dim = kWidth};
  const Points references{.values = all.last(all.size() / 2), .dim = kWidth};
  ROAM_ASSIGN_OR_RETURN(const Floats distances, NearestDistances(queries, references, 3, compute));
  parts["replay distances"].assign(distances.begin(), distances.end());
  ROAM_ASSIGN_OR_RETURN(const Floats sums, KernelSums(queries, references, 2, compute));
  parts["kernel sums"].assign(sums.begin(), sums.end());
  return parts;
}

}  // namespace roam
