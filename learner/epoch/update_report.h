#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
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

  // Throws on a name that the epoch's line already has, which would hide one of the two.
  void Set(std::string name, Value value) {
    constexpr auto kOfTheLoop = std::to_array<std::string_view>(
        {"epoch", "env_steps", "seconds", "entropy_by_env", "diverged_steps", "phase_seconds",
         "peak_memory_bytes", "groups"});
    if (Get(name) || std::ranges::count(kOfTheLoop, name) > 0) {
      throw std::logic_error("two metrics are named " + name);
    }
    metrics.emplace_back(std::move(name), value);
  }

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
