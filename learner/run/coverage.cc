#include "learner/run/coverage.h"

#include <algorithm>

#include "core/base/policy/policy_file.h"
#include "core/base/status.h"

namespace roam {
namespace {

constexpr const char* kCoverageTensor = "coverage";

}  // namespace

Coverage::Coverage(const CoverageSpec& grid)
    : grid_(grid), visited_(int64_t{grid.horizontal.bins} * grid.vertical.bins) {}

double Coverage::Add(const Trajectories& batch) {
  for (const Floats* states : {&batch.start_features, &batch.features}) {
    for (size_t row = 0; row < states->size(); row += batch.feature_width) {
      const auto bin = [&](const HeatmapAxis& axis) {
        const double place = ((*states)[row + axis.feature] - axis.range.low) / axis.range.length();
        return static_cast<int64_t>(std::clamp(place * axis.bins, 0.0, axis.bins - 1.0));
      };
      visited_[bin(grid_.horizontal) * grid_.vertical.bins + bin(grid_.vertical)] = 1;
    }
  }
  return static_cast<double>(std::ranges::count(visited_, 1)) / grid_.bins_within;
}

void Coverage::Save(TensorFile& file) const {
  PutBlocks(OneBlock(kCoverageTensor, {std::ssize(visited_)}), visited_, "", file);
}

absl::Status Coverage::Restore(const TensorFile& saved) {
  ROAM_ASSIGN_OR_RETURN(visited_,
                        GetBlocks(OneBlock(kCoverageTensor, {std::ssize(visited_)}), "", saved));
  return absl::OkStatus();
}

}  // namespace roam
