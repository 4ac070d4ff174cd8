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

  void AddEntropyGradient(std::span<const float> /*mean*/, double coefficient,
                          std::span<float> /*by_mean*/,
                          std::span<double> by_log_std) const override {
    for (double& value : by_log_std) value += coefficient;
  }

  double Divergence(std::span<const float> mean, const ActionHead& other,
                    std::span<const float> other_mean) const override {
    const auto& target = dynamic_cast<const GaussianHead&>(other);
    double sum = 0;
    for (size_t i = 0; i < mean.size(); ++i) {
      const double z = target.Standardised(other_mean, mean, i);
      const double ratio = target.inverse_deviations_[i] / inverse_deviations_[i];
      sum += z * z + ratio * ratio - 1;
    }
    return log_normaliser_ - target.log_normaliser_ + 0.5 * sum;
  }

  void ApplyFisher(std::span<const float> /*mean*/, double coefficient, std::span<float> of_mean,
                   std::span<const float> of_log_std, std::span<double> by_log_std) const override {
    for (size_t i = 0; i < of_mean.size(); ++i) {
      of_mean[i] *=
          static_cast<float>(coefficient * inverse_deviations_[i] * inverse_deviations_[i]);
      by_log_std[i] += 2 * coefficient * of_log_std[i];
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

  void AddEntropyGradient(std::span<const float> logits, double coefficient,
                          std::span<float> by_logits, std::span<double> /*by_own*/) const override {
    const double log_total = LogSumExp(logits);
    const double mean = Expectation(logits, log_total, logits);
    for (size_t i = 0; i < logits.size(); ++i) {
      by_logits[i] +=
          static_cast<float>(coefficient * std::exp(logits[i] - log_total) * (mean - logits[i]));
    }
  }

  double Divergence(std::span<const float> logits, const ActionHead& /*other*/,
                    std::span<const float> other_logits) const override {
    const double log_total = LogSumExp(logits);
    return Expectation(logits, log_total, logits) - log_total -
           Expectation(logits, log_total, other_logits) + LogSumExp(other_logits);
  }

  void ApplyFisher(std::span<const float> logits, double coefficient, std::span<float> of_logits,
                   std::span<const float> /*of_own*/, std::span<double> /*by_own*/) const override {
    const double log_total = LogSumExp(logits);
    const double mean = Expectation(logits, log_total, of_logits);
    for (size_t i = 0; i < logits.size(); ++i) {
      of_logits[i] =
          static_cast<float>(coefficient * std::exp(logits[i] - log_total) * (of_logits[i] - mean));
    }
  }

 private:
  static double Expectation(std::span<const float> logits, double log_total,
                            std::span<const float> values) {
    double sum = 0;
    for (size_t i = 0; i < logits.size(); ++i) sum += std::exp(logits[i] - log_total) * values[i];
    return sum;
  }

  static double LogSumExp(std::span<const float> logits) {
    const double largest = std::ranges::max(logits);
    double total = 0;
    for (const float logit : logits) total += std::exp(logit - largest);
    return largest + std::log(total);
  }
};

}  // namespace

std::unique_ptr<ActionHead> MakeActionHead(const PolicyWeights& policy) {
  if (!policy.architecture.gaussian()) return std::make_unique<CategoricalHead>();
  return std::make_unique<GaussianHead>(
      std::span(policy.parameters).last(policy.architecture.outputs));
}

}  // namespace roam
