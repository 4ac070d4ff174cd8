#include <algorithm>
#include <cmath>
#include <map>

#include "learner/entropy/neighbours/growing_index.h"
#include "learner/rewards/reward.h"

namespace roam {
namespace {

// Among many features, a state's nearest neighbours are the steps just before and after it, and its
// reward would be its speed. A sparse sample of the visits holds none of those.
int UsualThinning(int dim) { return static_cast<int>(std::clamp(dim * dim / 4.0, 1.0, 200.0)); }

// α-SAC's reward: how sparse all visits so far are around a state, within its own CMP.
class LifelongEntropy final : public Reward {
 public:
  LifelongEntropy(int k, int thinning, const Setup& setup)
      : k_(k), thinning_(thinning), setup_(setup) {}

  absl::StatusOr<Tensor> Compute(const Batch& batch) const override {
    ROAM_ASSIGN_OR_RETURN(const auto by_cmp, ByCmp(batch));
    Floats rewards(batch.steps.steps());
    for (const auto& [cmp, own] : by_cmp) {
      ROAM_ASSIGN_OR_RETURN(const Tensor novelty, Novelty(cmp, own.particles));
      const auto centred = Download<Floats>(Centred(novelty));
      for (size_t i = 0; i < own.rows.size(); ++i) rewards[own.rows[i]] = centred[i];
    }
    return Upload(rewards, {std::ssize(rewards)});
  }

  absl::Status Remember(const Batch& batch) override {
    ROAM_ASSIGN_OR_RETURN(const auto by_cmp, ByCmp(batch));
    for (const auto& [cmp, own] : by_cmp) {
      const Points points = {.values = own.particles, .dim = dim()};
      Rng rng(batch.plan.Seed(Purpose::kReward, cmp));
      for (int64_t i = 0; i < points.count(); ++i) {
        if (counts()) {
          ++counts_[Cell(cmp, points[i])];
        } else if (rng.Below(thinning_) == 0) {
          visited_.try_emplace(cmp, dim()).first->second.Add(points[i]);
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status Restore(const TensorFile& /*saved*/) override {
    visited_.clear();
    counts_.clear();
    return absl::OkStatus();
  }

 private:
  struct OfCmp {
    std::vector<int64_t> rows;
    Floats particles;
  };
  using CellKey = std::pair<int, std::vector<float>>;

  static CellKey Cell(int cmp, std::span<const float> point) {
    return {cmp, {point.begin(), point.end()}};
  }
  int dim() const { return setup_.entropy().dim(); }
  bool counts() const { return setup_.entropy().options().estimator == Estimator::kCounts; }

  absl::StatusOr<std::map<int, OfCmp>> ByCmp(const Batch& batch) const {
    ROAM_ASSIGN_OR_RETURN(
        const std::vector<float> particles,
        setup_.entropy().Particles(batch.plan, batch.steps, *setup_.compute.pool));
    std::map<int, OfCmp> by_cmp;
    for (const Segment& segment : batch.segments) {
      OfCmp& own = by_cmp[batch.DrawOf(setup_.spec, segment).cmp];
      for (int64_t row = segment.first_row; row <= segment.last_row(); ++row)
        own.rows.push_back(row);
      std::ranges::copy(Rows(particles, dim(), segment.first_row, segment.steps),
                        std::back_inserter(own.particles));
    }
    return by_cmp;
  }

  absl::StatusOr<Tensor> Novelty(int cmp, const Floats& particles) const {
    const Points points = {.values = particles, .dim = dim()};
    Tensor distances;
    if (counts()) {
      // That is how far apart so many visits would lie within a cell of a plane.
      Floats visits;
      for (int64_t i = 0; i < points.count(); ++i) {
        const auto found = counts_.find(Cell(cmp, points[i]));
        visits.push_back(found == counts_.end() ? 1 : static_cast<float>(found->second));
      }
      distances = Borrow(visits.data(), {points.count()}).rsqrt();
    } else {
      GrowingIndex& index = visited_.try_emplace(cmp, dim()).first->second;
      ROAM_ASSIGN_OR_RETURN(const Floats nearest,
                            index.Distances(points, k_, *setup_.compute.pool));
      distances = Borrow(nearest.data(), {points.count(), k_}).mean(1);
    }
    // Distances shrink as visits add up, so they count in units of their mean.
    return (distances / (distances.mean() + 1e-12)).log1p();
  }

  int k_;
  int thinning_;
  const Setup& setup_;
  mutable std::map<int, GrowingIndex> visited_;  // Each files its points when it is next asked.
  std::map<CellKey, int64_t> counts_;
};

}  // namespace

// With SAC, and the weights that its replay gives the lower tail, this is α-SAC.
RewardRecipe ReadLifelongEntropy(Settings settings) {
  const int k = settings.Integer("replay_k", 12, Between(1, 1000));
  const int given = settings.Integer("replay_thinning", 0, AtLeast(0));
  const auto thinning = [given](const Setup& setup) {
    return given > 0 ? given : UsualThinning(setup.entropy().dim());
  };
  const auto check = [=](const Setup& setup, RamEstimate& ram) {
    ram.Add("epochs", "all the states that it is to visit",
            setup.config.StepsInAll() * GrowingIndex::BytesPerPoint(setup.entropy().dim()) /
                thinning(setup));
    return absl::OkStatus();
  };
  const auto make = [=](const Setup& setup) {
    return std::make_unique<LifelongEntropy>(k, thinning(setup), setup);
  };
  return {.make = make,
          .check = check,
          .defaults = {.alpha = 0.2, .one_group = false},
          .replay = ReplayUse::kNeeded};
}

}  // namespace roam
