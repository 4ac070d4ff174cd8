#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/base/env/space.h"

namespace roam {

enum class MemoryKind : uint8_t { kNone, kWindow, kTraces, kGru };

// Cuts some axes of an observation into equal bins. Values outside go to the outermost.
struct CellGrid {
  std::vector<int> axes = {};
  int bins = 0;
  std::vector<double> low = {};
  std::vector<double> high = {};

  int64_t Cells() const;
  int64_t CellOf(std::span<const float> observation) const;
  bool operator==(const CellGrid&) const = default;
};

// What a policy remembers of its episode (thesis 5.6). Only the fields of its kind are set.
struct MemoryPlan {
  MemoryKind kind = MemoryKind::kNone;
  int window = 0;                   // Earlier observations.
  std::vector<double> decays = {};  // One for each trace.
  bool over_cells = false;          // Traces of visits to cells, rather than of the observation.
  CellGrid grid = {};               // Empty for a discrete observation, whose states are the cells.
  int units = 0;                    // Of the GRU.

  static MemoryPlan UsualTraces() {
    return {.kind = MemoryKind::kTraces, .decays = {0, 0.7, 0.95}};
  }

  // This plan with what the grid leaves open taken from `observation`.
  MemoryPlan For(const Space& observation) const;

  // InvalidArgument if the grid does not fit an observation of `width` numbers.
  absl::Status ValidateGrid(int width) const;

  // The numbers that a window or traces add to an observation that enters as `observed` numbers.
  int64_t AddedInputs(int64_t observed) const;

  bool operator==(const MemoryPlan&) const = default;
};

}  // namespace roam
