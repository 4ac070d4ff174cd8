#include <algorithm>

#include "learner/rewards/reward.h"

namespace roam {
namespace {

// From the median, in nats for two dimensions. Particles that coincide would otherwise drown all
// the others.
constexpr double kLargestSurprisal = 8;

// α-PPO's reward: each particle's share of its group's entropy (thesis 8.6), less the group's mean.
// Groups of one trajectory have the batch's mean taken instead, or no trajectory could earn more
// than another. The reward does not grow with the particles' dimension.
class KnnEntropyReward final : public Reward {
 public:
  explicit KnnEntropyReward(const EntropyMeasure& measure)
      : unit_(measure.options().estimator == Estimator::kCounts
                  ? 1
                  : std::max(1.0, measure.dim() / 2.0)) {}

  absl::StatusOr<Tensor> Compute(const Batch& batch) const override {
    const int64_t steps = batch.steps.steps() / batch.plan.groups();
    Floats rewards;
    for (const GroupDensity& group : batch.densities) {
      const auto own = std::span(group.surprisals).first(steps);
      std::vector<double> ranked(own.begin(), own.end());
      std::ranges::nth_element(ranked, ranked.begin() + steps / 2);
      const double median = ranked[steps / 2];
      const double reach = kLargestSurprisal * unit_;
      for (const double surprisal : own) {
        rewards.push_back(
            static_cast<float>(std::clamp(surprisal, median - reach, median + reach) / unit_));
      }
    }
    const int64_t baselines = batch.plan.group_size > 1 ? batch.plan.groups() : 1;
    const Tensor table = Borrow(rewards.data(), {baselines, std::ssize(rewards) / baselines});
    return (table - table.mean(1, /*keepdim=*/true)).flatten();
  }

 private:
  double unit_;
};

}  // namespace

// With the lower tail and PPO, this is α-PPO.
RewardRecipe ReadKnnEntropy(Settings /*settings*/) {
  return {
      .make =
          [](const Setup& setup) { return std::make_unique<KnnEntropyReward>(setup.entropy()); },
      .defaults = {.alpha = 0.2, .one_group = false, .memory = MemoryKind::kTraces},
      .sums_to_objective = true};
}

}  // namespace roam
