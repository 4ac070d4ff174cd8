#pragma once

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/env/spec.h"
#include "learner/entropy/visitation.h"

namespace roam {

struct HeatmapPanel {
  int cmp;
  Visitation visitation;
};

inline constexpr int kMaxHeatmapPanels = 20;

// A PNG with the panels, their walls and axes, and a shared logarithmic scale.
absl::StatusOr<std::string> DrawHeatmap(const std::string& title, const EnvSpec& spec,
                                        const HeatmapSpec& grid,
                                        std::span<const HeatmapPanel> panels);

}  // namespace roam
