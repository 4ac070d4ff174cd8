#include "learner/optimise/critic.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/status.h"

namespace roam {
namespace {

constexpr size_t kMostOneHot = 32;

std::vector<CmpParameter> VaryingParameters(const EnvSpec& spec, const std::vector<int>& cmps) {
  std::vector<CmpParameter> all;
  for (const int cmp : cmps) {
    for (const CmpParameter& parameter : spec.cmps[cmp].parameters) {
      auto found = std::ranges::find(all, parameter.name, &CmpParameter::name);
      if (found == all.end()) found = all.insert(found, parameter);
      found->range = {.low = std::min(found->range.low, parameter.range.low),
                      .high = std::max(found->range.high, parameter.range.high)};
    }
  }
  std::erase_if(all, [](const CmpParameter& parameter) { return parameter.range.length() == 0; });
  return all;
}

// Gram-Schmidt on the rows, or on the columns if there are fewer of those.
void DrawOrthogonal(const ParameterBlock& weight, Rng& rng, std::span<float> parameters) {
  const int64_t rows = weight.shape[0];
  const int64_t columns = weight.fan_in();
  const int64_t length = std::max(rows, columns);
  std::vector<double> basis(weight.size);
  for (int64_t i = 0; i < std::min(rows, columns); ++i) {
    const std::span<double> vector = Rows(basis, length, i);
    const auto dot = [&](std::span<const double> other) {
      return std::inner_product(vector.begin(), vector.end(), other.begin(), 0.0);
    };
    for (double& value : vector) value = rng.Normal();
    for (int64_t earlier = 0; earlier < i; ++earlier) {
      const double overlap = dot(Rows(basis, length, earlier));
      for (int64_t j = 0; j < length; ++j) vector[j] -= overlap * basis[earlier * length + j];
    }
    const double norm = std::sqrt(dot(vector));
    for (int64_t j = 0; j < length; ++j) {
      vector[j] /= norm;
      parameters[weight.offset + (rows <= columns ? i * columns + j : j * columns + i)] =
          static_cast<float>(vector[j]);
    }
  }
}

}  // namespace

CriticContext::CriticContext(const EnvSpec& spec, const std::vector<int>& cmps, bool with_time)
    : varying_(VaryingParameters(spec, cmps)), columns_(spec.cmps.size()), with_time_(with_time) {
  if (cmps.size() > 1 && cmps.size() <= kMostOneHot) one_hot_ = cmps;
  for (const int cmp : cmps) {
    for (const CmpParameter& parameter : spec.cmps[cmp].parameters) {
      const auto found = std::ranges::find(varying_, parameter.name, &CmpParameter::name);
      columns_[cmp].push_back(found == varying_.end() ? -1
                                                      : static_cast<int>(found - varying_.begin()));
    }
  }
}

int CriticContext::width() const {
  return static_cast<int>(varying_.size() + one_hot_.size()) + (with_time_ ? 1 : 0);
}

std::vector<float> CriticContext::Describe(const CmpDraw& draw) const {
  std::vector<float> described(varying_.size());
  for (size_t i = 0; i < draw.parameters.size(); ++i) {
    const int column = columns_[draw.cmp][i];
    if (column < 0) continue;
    const Interval& range = varying_[column].range;
    described[column] =
        static_cast<float>(2 * (draw.parameters[i] - range.middle()) / range.length());
  }
  for (const int cmp : one_hot_) described.push_back(cmp == draw.cmp ? 1 : 0);
  return described;
}

void CriticContext::Write(std::span<const float> described, double time,
                          std::span<float> context) const {
  std::ranges::copy(described, context.begin());
  if (with_time_) context.back() = static_cast<float>(2 * time - 1);
}

PolicyArchitecture CriticArchitecture(const PolicyArchitecture& policy, const CriticConfig& config,
                                      int context_width) {
  PolicyArchitecture critic = policy;
  if (critic.recurrent()) critic.memory = MemoryPlan::UsualTraces();
  critic.hidden = config.hidden;
  critic.activation = Activation::kRelu;
  critic.distribution = Distribution::kCategorical;  // Which has no parameters of its own.
  critic.outputs = 1;
  critic.context_width = context_width;
  return critic;
}

PolicyWeights InitialCritic(const PolicyArchitecture& architecture, uint64_t seed) {
  PolicyWeights critic = InitialWeights(architecture, 0, seed);
  Rng rng(seed);
  for (const ParameterBlock& block : architecture.Layout()) {
    if (block.shape.size() > 1) DrawOrthogonal(block, rng, critic.parameters);
  }
  return critic;
}

absl::Status FitCritic(const CriticFit& fit, Runner& runner, Rng& rng, LearnerState& critic,
                       const std::stop_token& stop) {
  const RowIds rows = FirstRows(std::ssize(fit.targets));
  const int64_t size = std::clamp<int64_t>(fit.batch_size, 1, std::ssize(rows));
  const float weight = 2 / static_cast<float>(size);
  const Runner::Objective closeness =
      [&](int64_t row, std::span<const float> value, std::span<float> by_value,
          std::span<double> /*by_head*/) { by_value[0] = weight * (fit.targets[row] - value[0]); };
  for (int pass = 0; pass < fit.passes; ++pass) {
    const RowIds order = runner.Shuffled(rows, rng);
    for (int64_t batch = 0; batch < std::ssize(rows) / size; ++batch) {
      if (stop.stop_requested()) return Interrupted();
      ROAM_ASSIGN_OR_RETURN(
          const std::span<const float> gradient,
          runner.Gradient(critic.policy.parameters, Rows(order, size, batch), closeness));
      critic.adam.Ascend(gradient, fit.learning_rate, critic.policy.parameters);
    }
  }
  return absl::OkStatus();
}

}  // namespace roam
