#include "core/nn/distribution.h"

#include <cmath>
#include <numbers>

namespace roam {
namespace {

// Independent along its axes, with one deviation for all rows.
class Gaussian final : public ActionDistribution {
 public:
  Gaussian(const Tensor& mean, const Tensor& log_std)
      : mean_(mean.to(at::kDouble)), log_std_(log_std.to(at::kDouble)) {}

  Tensor LogProb(const Tensor& actions) const override {
    return -0.5 * SquaredDistance(actions) - (log_std_.sum() + LogNormaliser());
  }

  Tensor Entropy() const override {
    return ((log_std_ + 0.5).sum() + LogNormaliser()).expand({mean_.size(0)});
  }

  Tensor Kl(const ActionDistribution& other) const override {
    const auto& q = dynamic_cast<const Gaussian&>(other);
    const Tensor log_ratio = log_std_ - q.log_std_;
    return 0.5 * q.SquaredDistance(mean_) + (0.5 * (2 * log_ratio).expm1() - log_ratio).sum();
  }

  void Sample(std::span<Rng> noise, std::span<float> actions) const override {
    const std::span<const double> mean = Elements<double>(mean_);
    const std::span<const double> log_std = Elements<double>(log_std_);
    for (size_t axis = 0; axis < log_std.size(); ++axis) {
      const double precision = std::exp(-log_std[axis]);
      for (size_t row = 0; row < noise.size(); ++row) {
        const size_t i = row * log_std.size() + axis;
        actions[i] = static_cast<float>(mean[i] + noise[row].Normal() / precision);
      }
    }
  }

 private:
  // From the mean, in deviations. A product is much faster than a sum along so short an axis.
  Tensor SquaredDistance(const Tensor& points) const {
    const Tensor gap = mean_ - points;
    return (gap * gap).mv((-2 * log_std_).exp());
  }

  double LogNormaliser() const {
    return 0.5 * static_cast<double>(log_std_.size(0)) * std::log(2 * std::numbers::pi);
  }

  Tensor mean_;
  Tensor log_std_;
};

class Categorical final : public ActionDistribution {
 public:
  explicit Categorical(const Tensor& logits) : log_probs_(logits.log_softmax(1, at::kDouble)) {}

  Tensor LogProb(const Tensor& actions) const override {
    return log_probs_.gather(1, actions.to(at::kLong)).squeeze(1);
  }

  Tensor Entropy() const override { return -(log_probs_.exp() * log_probs_).sum(1); }

  Tensor Kl(const ActionDistribution& other) const override {
    const auto& q = dynamic_cast<const Categorical&>(other);
    return (log_probs_.exp() * (log_probs_ - q.log_probs_)).sum(1);
  }

  void Sample(std::span<Rng> noise, std::span<float> actions) const override {
    const std::span<const double> log_probs = Elements<double>(log_probs_);
    const int64_t choices = log_probs_.size(1);
    for (int64_t row = 0; row < std::ssize(noise); ++row) {
      double left = noise[row].Uniform();
      int64_t choice = 0;
      for (; choice + 1 < choices; ++choice) {
        left -= std::exp(log_probs[row * choices + choice]);
        if (left < 0) break;
      }
      actions[row] = static_cast<float>(choice);
    }
  }

 private:
  Tensor log_probs_;
};

}  // namespace

std::unique_ptr<ActionDistribution> ActionDistribution::Of(const PolicyArchitecture& architecture,
                                                           const Tensor& parameters,
                                                           const Tensor& outputs) {
  if (!architecture.gaussian()) return std::make_unique<Categorical>(outputs);
  return std::make_unique<Gaussian>(outputs, parameters.slice(0, -architecture.outputs));
}

}  // namespace roam
