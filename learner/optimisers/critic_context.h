#pragma once

#include <vector>

#include "core/base/env/batched_env.h"

namespace roam {

// What a critic is told of the CMP, which the policy must not know.
class CriticContext {
 public:
  // Tells `cmps` apart, by their parameters and, unless they are many, one-hot.
  CriticContext(const EnvSpec& spec, const std::vector<int>& cmps);

  int width() const { return static_cast<int>(varying_.size() + one_hot_.size()); }
  std::vector<float> Describe(const CmpDraw& draw) const;

 private:
  std::vector<int> one_hot_;
  std::vector<CmpParameter> varying_;
  std::vector<std::vector<int>> columns_;  // Of each CMP's parameters among those, or -1.
};

}  // namespace roam
