#include <utility>
#include <vector>

#include "core/nn/torch_interop.h"
#include "learner/tensor/tensor_estimator.h"

namespace roam {
namespace {

class HostEstimator final : public TensorEstimator {
 public:
  HostEstimator(GroupEstimators groups, Device device)
      : groups_(std::move(groups)), device_(device) {}

  int64_t Coincident() const override {
    int64_t total = 0;
    for (const auto& group : groups_) total += group->coincident();
    return total;
  }

  at::Tensor Entropies() const override {
    std::vector<double> entropies;
    for (const auto& group : groups_) entropies.push_back(group->Entropy());
    return PerGroup(entropies);
  }

  Estimate Weigh(const at::Tensor& log_ratios, const ChunkLimit& /*limit*/) override {
    log_ratios_ = Download<std::vector<double>>(log_ratios);
    std::vector<double> entropies;
    std::vector<double> kls;
    for (int64_t group = 0; group < std::ssize(groups_); ++group) {
      const WeightedEstimate estimate = groups_[group]->Estimate(
          Rows(log_ratios_, GroupSteps(), group), static_cast<int>(log_ratios.size(1)));
      entropies.push_back(estimate.entropy);
      kls.push_back(estimate.kl);
    }
    return {.entropies = PerGroup(entropies), .kls = PerGroup(kls)};
  }

  at::Tensor Differentiate(const at::Tensor& groups, int64_t horizon,
                           const ChunkLimit& /*limit*/) const override {
    const auto chosen = Download<std::vector<int64_t>>(groups);
    std::vector<double> gradient(chosen.size() * GroupSteps());
    for (int64_t i = 0; i < std::ssize(chosen); ++i) {
      groups_[chosen[i]]->Differentiate(Rows(log_ratios_, GroupSteps(), chosen[i]),
                                        static_cast<int>(horizon), Rows(gradient, GroupSteps(), i));
    }
    return Upload(gradient, {std::ssize(gradient) / horizon, horizon}, device_);
  }

 private:
  int64_t GroupSteps() const { return std::ssize(log_ratios_) / std::ssize(groups_); }

  at::Tensor PerGroup(const std::vector<double>& values) const {
    return Upload(values, {std::ssize(values)}, device_);
  }

  GroupEstimators groups_;
  Device device_;
  std::vector<double> log_ratios_;
};

}  // namespace

std::unique_ptr<TensorEstimator> MakeHostEstimator(GroupEstimators groups, Device device) {
  return std::make_unique<HostEstimator>(std::move(groups), device);
}

}  // namespace roam
