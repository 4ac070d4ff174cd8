#include "learner/optimisers/critic_context.h"

#include <algorithm>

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

}  // namespace

CriticContext::CriticContext(const EnvSpec& spec, const std::vector<int>& cmps)
    : varying_(VaryingParameters(spec, cmps)), columns_(spec.cmps.size()) {
  if (cmps.size() > 1 && cmps.size() <= kMostOneHot) one_hot_ = cmps;
  for (const int cmp : cmps) {
    for (const CmpParameter& parameter : spec.cmps[cmp].parameters) {
      const auto found = std::ranges::find(varying_, parameter.name, &CmpParameter::name);
      columns_[cmp].push_back(found == varying_.end() ? -1
                                                      : static_cast<int>(found - varying_.begin()));
    }
  }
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

}  // namespace roam
