#include "core/nn/action_head.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace roam {
namespace {

class GaussianHead final : public ActionHead {
 public:
  explicit GaussianHead(std::span<const float> log_std) {
    for (const double value : log_std) {
      inverse_deviations_.push_back(std::exp(-value));
      log_normaliser_ -= value + 0.5 * std::log(2 * std::numbers::pi);
    }
  }

  void Sample(std::span<const float> mean, Rng& noise, std::span<float> action) const override {
    for (size_t i = 0; i < mean.size(); ++i) {
      action[i] = static_cast<float>(mean[i] + noise.Normal() / inverse_deviations_[i]);
    }
  }

  double LogProb(std::span<const float> mean, std::span<const float> action) const override {
    double squares = 0;
    for (size_t i = 0; i < mean.size(); ++i) {
      const double z = Standardised(mean, action, i);
      squares += z * z;
    }
    return log_normaliser_ - 0.5 * squares;
  }

  void Differentiate(std::span<const float> mean, std::span<const float> action, double coefficient,
                     std::span<float> by_mean, std::span<double> by_log_std) const override {
    for (size_t i = 0; i < mean.size(); ++i) {
      const double z = Standardised(mean, action, i);
      by_mean[i] = static_cast<float>(coefficient * z * inverse_deviations_[i]);
      by_log_std[i] += coefficient * (z * z - 1);
    }
  }

 private:
  double Standardised(std::span<const float> mean, std::span<const float> action, size_t i) const {
    return (double{action[i]} - mean[i]) * inverse_deviations_[i];
  }

  std::vector<double> inverse_deviations_;
  double log_normaliser_ = 0;
};

class CategoricalHead final : public ActionHead {
 public:
  void Sample(std::span<const float> logits, Rng& noise, std::span<float> action) const override {
    const double log_total = LogSumExp(logits);
    double left = noise.Uniform();
    size_t choice = 0;
    for (; choice + 1 < logits.size(); ++choice) {
      left -= std::exp(logits[choice] - log_total);
      if (left < 0) break;
    }
    action[0] = static_cast<float>(choice);
  }

  double LogProb(std::span<const float> logits, std::span<const float> action) const override {
    return logits[static_cast<size_t>(action[0])] - LogSumExp(logits);
  }

  void Differentiate(std::span<const float> logits, std::span<const float> action,
                     double coefficient, std::span<float> by_logits,
                     std::span<double> /*by_own*/) const override {
    const double log_total = LogSumExp(logits);
    for (size_t i = 0; i < logits.size(); ++i) {
      const double taken = i == static_cast<size_t>(action[0]) ? 1 : 0;
      by_logits[i] = static_cast<float>(coefficient * (taken - std::exp(logits[i] - log_total)));
    }
  }

 private:
  static double LogSumExp(std::span<const float> logits) {
    const double largest = std::ranges::max(logits);
    double total = 0;
    for (const float logit : logits) total += std::exp(logit - largest);
    return largest + std::log(total);
  }
};

}  // namespace

std::unique_ptr<ActionHead> MakeActionHead(Distribution distribution,
                                           std::span<const float> own_parameters) {
  if (distribution == Distribution::kCategorical) return std::make_unique<CategoricalHead>();
  return std::make_unique<GaussianHead>(own_parameters);
}

}  // namespace roam
