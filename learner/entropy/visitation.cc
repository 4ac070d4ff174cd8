#include "learner/entropy/visitation.h"

#include <algorithm>
#include <cmath>

namespace roam {
namespace {

// The edges between bins, rounded as features are: a car resting on the wall at 0.45 then belongs
// to the bin that starts there.
std::vector<float> InnerEdges(const HeatmapAxis& axis) {
  std::vector<float> edges;
  for (int i = 1; i < axis.bins; ++i) {
    edges.push_back(
        static_cast<float>((axis.range.low * (axis.bins - i) + axis.range.high * i) / axis.bins));
  }
  return edges;
}

int64_t Bin(const std::vector<float>& edges, float value) {
  return std::ranges::upper_bound(edges, value) - edges.begin();
}

double ShannonEntropy(const std::vector<int64_t>& counts, int64_t total) {
  double entropy = 0;
  for (const int64_t count : counts) {
    const double share = static_cast<double>(count) / static_cast<double>(total);
    if (count > 0) entropy -= share * std::log(share);
  }
  return entropy;
}

}  // namespace

Visitation::Visitation(const HeatmapSpec& grid)
    : grid_(grid), counts_(int64_t{grid.horizontal.bins} * grid.vertical.bins) {}

void Visitation::Add(const Trajectories& batch) {
  const std::vector<float> columns = InnerEdges(grid_.horizontal);
  const std::vector<float> rows = InnerEdges(grid_.vertical);
  for (int64_t episode = 0; episode < batch.count; ++episode) {
    std::vector<int64_t> own(counts_.size());
    for (int t = 0; t < batch.horizon; ++t) {
      const auto features = Rows(batch.features, batch.feature_width, episode * batch.horizon + t);
      const int64_t cell = Bin(rows, features[grid_.vertical.feature]) * grid_.horizontal.bins +
                           Bin(columns, features[grid_.horizontal.feature]);
      ++own[cell];
      ++counts_[cell];
    }
    entropy_sum_ += ShannonEntropy(own, batch.horizon);
  }
  episodes_ += batch.count;
  visits_ += batch.steps();
}

double Visitation::Share(int horizontal_bin, int vertical_bin) const {
  return static_cast<double>(counts_[vertical_bin * grid_.horizontal.bins + horizontal_bin]) /
         static_cast<double>(visits_);
}

double Visitation::PooledEntropy() const { return ShannonEntropy(counts_, visits_); }

}  // namespace roam
