#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tabular/trial/history_graph.h"

namespace roam::tabular {

struct MarkovOptimum {
  Performance performance;
  bool proven = false;                    // Otherwise it is the best found within the budget.
  std::vector<std::vector<int>> actions;  // [step][state]
};

// The best policy that sees only the state and the time. The value is linear in each decision, so
// a deterministic one is among the best, and branch and bound finds it, with the values of the best
// policy with memory as bounds. `budget` counts nodes handled. Nothing if there are more than a few
// thousand decisions.
std::optional<MarkovOptimum> SearchMarkovPolicies(const HistoryGraph& graph,
                                                  int64_t budget = 50'000'000);

}  // namespace roam::tabular
