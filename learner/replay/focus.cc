#include "learner/replay/focus.h"

#include <algorithm>

namespace roam {

void Focus::Consider(const Transitions& sample) {
  const auto returns = Download<Floats>(sample.returns);
  for (size_t i = 0; i < returns.size(); ++i) {
    Stretch sequel = sample.sequels[i];
    sequel.steps = std::min(sequel.steps, steps_);
    if (sequel.steps > 0) paid_.emplace_back(returns[i], sequel);
  }
}

StretchPool Focus::Applied(StretchPool pool, double share) const {
  if (paid_.empty()) return pool;
  Floats returns(paid_.size());
  std::ranges::transform(paid_, returns.begin(), [](const auto& one) { return one.first; });
  const auto decile = returns.begin() + std::ssize(returns) * 9 / 10;
  std::ranges::nth_element(returns, decile);
  StretchPool best;
  for (const auto& [paid, sequel] : paid_) {
    if (paid > *decile) best.Add(sequel, sequel.steps);
  }
  if (!best.stretches().empty()) pool.Mix(best, share);
  return pool;
}

}  // namespace roam
