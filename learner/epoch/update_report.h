#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/system/stopwatch.h"

namespace roam {

// What one update saw and did. Each part of an agent adds its own metrics, which reach
// metrics.jsonl, TensorBoard and Prometheus under the names that it gives them.
struct UpdateReport {
  using Value = std::variant<double, int64_t, bool>;

  void Set(std::string name, Value value) { metrics.emplace_back(std::move(name), value); }

  std::optional<double> Get(std::string_view name) const {
    for (const auto& [known, value] : metrics) {
      if (known == name) return std::visit([](auto x) { return static_cast<double>(x); }, value);
    }
    return std::nullopt;
  }

  std::vector<std::pair<std::string, Value>> metrics;
  PhaseSeconds phases;
  // By their kind, of which a run shows only the first.
  std::map<std::string, std::string> warnings;
  int64_t steps = 0;  // That count towards the run's.

  // Of each group, and the lowest groups. Both are empty when fine-tuning.
  std::vector<double> entropies;
  std::vector<int> tail;
};

}  // namespace roam
