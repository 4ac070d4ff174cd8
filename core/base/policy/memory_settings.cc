#include "core/base/policy/memory_settings.h"

#include <nlohmann/json.hpp>

#include "core/base/env/spec.h"

namespace roam {
namespace {

constexpr int kMaxWindow = 1024;
constexpr size_t kMaxTraces = 64;
constexpr int kMaxUnits = 4096;

MemoryPlan ReadTraces(Settings traces) {
  MemoryPlan plan = MemoryPlan::UsualTraces();
  plan.decays = traces.Numbers("decays", plan.decays, Between(0, 1));
  if (plan.decays.empty() || plan.decays.size() > kMaxTraces) {
    traces.Reject("decays", "expected 1 to 64 numbers");
  }
  plan.over_cells = traces.Choice("over", "observation", {"observation", "cells"}) == "cells";
  plan.grid = {.axes = traces.Integers("axes", {}, Between(0, kMaxWidth)),
               .bins = traces.Integer("bins", 6, Between(1, kMaxBins)),
               .low = traces.Numbers("low", {}),
               .high = traces.Numbers("high", {})};
  if (!plan.over_cells) plan.grid = {};
  return plan;
}

}  // namespace

std::vector<std::string> MemoryKindNames() { return {"none", "window", "traces", "gru"}; }

MemoryPlan ReadMemoryPlan(Settings policy, MemoryKind usual) {
  const std::vector<std::string> names = MemoryKindNames();
  const std::string name = policy.Choice("memory", names[static_cast<size_t>(usual)], names);
  if (name == "window") {
    return {.kind = MemoryKind::kWindow,
            .window = policy.Integer("window", 4, Between(1, kMaxWindow))};
  }
  if (name == "gru") {
    return {.kind = MemoryKind::kGru, .units = policy.Integer("gru", 32, Between(1, kMaxUnits))};
  }
  return name == "traces" ? ReadTraces(policy.Section("traces")) : MemoryPlan();
}

void WriteMemoryPlan(const MemoryPlan& plan, Json& policy) {
  policy["memory"] = MemoryKindNames()[static_cast<size_t>(plan.kind)];
  if (plan.kind == MemoryKind::kWindow) policy["window"] = plan.window;
  if (plan.kind == MemoryKind::kGru) policy["gru"] = plan.units;
  if (plan.kind != MemoryKind::kTraces) return;
  policy["traces"] = {{"decays", plan.decays}, {"over", plan.over_cells ? "cells" : "observation"}};
  if (const CellGrid& grid = plan.grid; !grid.axes.empty()) {
    policy["traces"].update(
        Json{{"axes", grid.axes}, {"bins", grid.bins}, {"low", grid.low}, {"high", grid.high}});
  }
}

}  // namespace roam
