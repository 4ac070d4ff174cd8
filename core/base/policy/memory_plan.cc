#include "core/base/policy/memory_plan.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/status.h"

namespace roam {
namespace {

constexpr int kMaxCells = 1 << 16;

// One bound for each axis, from one for all, or from the space's own.
void CompleteBounds(const std::vector<int>& axes, const std::vector<float>& of_space,
                    std::vector<double>& bounds) {
  if (bounds.size() == 1) bounds.resize(axes.size(), bounds.front());
  if (!bounds.empty()) return;
  for (const int axis : axes) bounds.push_back(axis < std::ssize(of_space) ? of_space[axis] : 0);
}

}  // namespace

int64_t CellGrid::Cells() const { return std::llround(std::pow(bins, axes.size())); }

int64_t CellGrid::CellOf(std::span<const float> observation) const {
  int64_t cell = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    const double bin = std::floor((observation[axes[i]] - low[i]) / (high[i] - low[i]) * bins);
    cell = cell * bins + static_cast<int64_t>(std::clamp(bin, 0.0, bins - 1.0));
  }
  return cell;
}

MemoryPlan MemoryPlan::For(const Space& observation) const {
  MemoryPlan plan = *this;
  if (!over_cells || observation.discrete()) {
    plan.grid = {};
    return plan;
  }
  if (grid.axes.empty()) {
    plan.grid.axes.resize(observation.width());
    std::iota(plan.grid.axes.begin(), plan.grid.axes.end(), 0);
  }
  CompleteBounds(plan.grid.axes, observation.low, plan.grid.low);
  CompleteBounds(plan.grid.axes, observation.high, plan.grid.high);
  return plan;
}

absl::Status MemoryPlan::ValidateGrid(int width) const {
  const size_t count = grid.axes.size();
  if (count == 0 || std::ranges::max(grid.axes) >= width) {
    return BadInput("expected axes of the observation, from 0 to ", width - 1);
  }
  if (std::pow(grid.bins, count) > kMaxCells) {
    return BadInput(grid.bins, " bins on each of ", count, " axes make more than ", kMaxCells,
                    " cells; expected fewer bins or axes");
  }
  if (grid.low.size() != count || grid.high.size() != count) {
    return BadInput("expected one low and one high, or one for each of the ", count, " axes");
  }
  for (size_t i = 0; i < count; ++i) {
    if (grid.low[i] < grid.high[i] && std::isfinite(grid.high[i] - grid.low[i])) continue;
    return BadInput("axis ", grid.axes[i], " runs from ", grid.low[i], " to ", grid.high[i],
                    "; expected a finite low below a finite high");
  }
  return absl::OkStatus();
}

int64_t MemoryPlan::AddedInputs(int64_t observed) const {
  return (window + std::ssize(decays)) * (grid.axes.empty() ? observed : grid.Cells());
}

}  // namespace roam
