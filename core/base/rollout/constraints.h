#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/env/spec.h"
#include "core/base/rollout/trajectories.h"

namespace roam {

// The states that a run is to keep to.
struct Constraints {
  bool empty() const { return limits.empty(); }
  bool Allow(std::span<const float> features) const;
  // For each row of `batch`, whether the state that it led to breaks a limit.
  std::vector<uint8_t> Violations(const Trajectories& batch) const;

  std::vector<Limit> limits = {};
};

// For each row of `batch`, the row whose state counts as visited on that step. That is its own,
// except that an agent stands still: where its trajectory first ended for good, for the rest of the
// horizon, and at its last allowed state while it breaks a limit.
std::vector<int64_t> CountedRows(const Trajectories& batch, const Constraints& constraints);

}  // namespace roam
