#include "actor/noise.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/base/policy/architecture.h"

namespace roam {
namespace {

// Uniform within an axis's bounds or among its choices. An open axis gets a standard normal.
class UniformNoise final : public PolicySession {
 public:
  UniformNoise(const Space& action, int slots, int hold)
      : scaling_(ActionScaling::For(action)),
        action_(action),
        branches_(action.Branches()),
        hold_(hold),
        ages_(slots),
        held_(int64_t{slots} * action.width()) {}

  absl::Status Act(std::span<const float> /*observations*/, std::span<Rng> noise,
                   std::span<float> actions) override {
    for (int slot = 0; slot < std::ssize(ages_); ++slot) {
      if (ages_[slot]++ % hold_ != 0) continue;
      for (int axis = 0; axis < action_.width(); ++axis) {
        Rows(held_, action_.width(), slot)[axis] = static_cast<float>(Draw(axis, noise[slot]));
      }
    }
    std::ranges::copy(held_, actions.begin());
    return absl::OkStatus();
  }

  void Forget(int slot) override { ages_[slot] = 0; }

 private:
  double Draw(int axis, Rng& rng) const {
    if (!branches_.empty()) return static_cast<double>(rng.Below(branches_[axis]));
    const bool bounded = IsBounded(action_.low[axis], action_.high[axis]);
    return scaling_.Apply(axis, bounded ? rng.Uniform(-1, 1) : rng.Normal());
  }

  ActionScaling scaling_;
  const Space& action_;
  std::vector<int> branches_;
  int hold_;
  std::vector<int> ages_;
  Floats held_;
};

// Gaussian, with a power that falls as 1/f (Eberhard et al., 2023): the sum of an AR(1) process for
// every octave of time up to the horizon. Its deviation is half of an axis's range. Each choice has
// a noise of its own, and the highest is taken.
class PinkNoise final : public PolicySession {
 public:
  PinkNoise(const Space& action, int slots, int horizon)
      : scaling_(ActionScaling::For(action)),
        branches_(action.Branches()),
        signals_(branches_.empty() ? action.width()
                                   : std::reduce(branches_.begin(), branches_.end())),
        fresh_(slots, true) {
    for (int64_t steps = 1; steps == 1 || 2 * steps <= horizon; steps *= 2) {
      memories_.push_back(steps == 1 ? 0 : std::exp(-2.0 / static_cast<double>(steps)));
    }
    octaves_.resize(int64_t{slots} * signals_ * memories_.size());
  }

  absl::Status Act(std::span<const float> /*observations*/, std::span<Rng> noise,
                   std::span<float> actions) override {
    auto out = actions.begin();
    std::vector<double> values(signals_);
    for (int slot = 0; slot < std::ssize(fresh_); ++slot) {
      for (int i = 0; i < signals_; ++i) {
        values[i] = Advance(slot, i, noise[slot]);
        if (branches_.empty()) *out++ = static_cast<float>(scaling_.Apply(i, values[i]));
      }
      fresh_[slot] = false;
      auto first = values.begin();
      for (const int choices : branches_) {
        *out++ = static_cast<float>(std::max_element(first, first + choices) - first);
        first += choices;
      }
    }
    return absl::OkStatus();
  }

  void Forget(int slot) override { fresh_[slot] = true; }

 private:
  double Advance(int slot, int signal, Rng& rng) {
    const std::span<double> own =
        Rows(octaves_, std::ssize(memories_), int64_t{slot} * signals_ + signal);
    double sum = 0;
    for (size_t i = 0; i < own.size(); ++i) {
      const double memory = fresh_[slot] ? 0 : memories_[i];
      own[i] = memory * own[i] + std::sqrt(1 - memory * memory) * rng.Normal();
      sum += own[i];
    }
    return sum / std::sqrt(own.size());
  }

  ActionScaling scaling_;
  std::vector<int> branches_;
  int signals_;
  std::vector<bool> fresh_;
  std::vector<double> memories_;  // Each octave's correlation between two steps.
  std::vector<double> octaves_;
};

}  // namespace

std::unique_ptr<PolicySession> StartNoise(const RolloutPlan& plan, const Space& action, int slots) {
  if (plan.noise == Noise::kPink) return std::make_unique<PinkNoise>(action, slots, plan.horizon);
  return std::make_unique<UniformNoise>(action, slots, plan.noise_hold);
}

}  // namespace roam
