#include "envserver/mujoco/feature_table.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/base/status.h"

namespace roam {

namespace {

// Whether the own view stands in for it.
bool IsOfBase(const Quantity& quantity, const Robot& robot) {
  const auto within = [&](int first, int count) {
    return first <= quantity.index && quantity.index < first + count;
  };
  return (quantity.array == &mjData::qpos &&
          within(robot.model->jnt_qposadr[robot.free_joint], 7)) ||
         (quantity.array == &mjData::qvel && within(robot.model->jnt_dofadr[robot.free_joint], 6));
}

}  // namespace

absl::StatusOr<FeatureTable> FeatureTable::Make(Robot robot,
                                                const std::vector<std::string>& also_observed,
                                                bool clock) {
  FeatureTable table(*robot.model);
  Robot& made = *table.robot_ = std::move(robot);
  made.features = table.names_.state();
  for (const std::string& name : also_observed) ROAM_RETURN_IF_ERROR(table.Pick(name).status());
  if (clock) made.features.push_back({.name = "clock", .usual_range = {.low = 0, .high = 1}});
  table.state_width_ = static_cast<int>(made.features.size());
  made.observed = made.features;
  if (made.own_view)
    std::erase_if(made.observed,
                  [&](const Quantity& quantity) { return IsOfBase(quantity, made); });
  return table;
}

absl::StatusOr<std::vector<int>> FeatureTable::Pick(const std::string& name) {
  std::vector<Quantity>& features = robot_->features;
  const auto index_of = [&](auto found) { return static_cast<int>(found - features.begin()); };
  if (int index = 0; absl::SimpleAtoi(name, &index)) {
    if (0 <= index && index < state_width_) return std::vector{index};
    return BadInput("expected an index from 0 to ", state_width_ - 1, ", got ", index);
  }
  const absl::StatusOr<std::vector<Quantity>> quantities = names_.Find(name);
  if (!quantities.ok()) {
    const auto named = std::ranges::find(features, name, &Quantity::name);
    if (named != features.end() && named->array == nullptr) return std::vector{index_of(named)};
    return quantities.status();
  }
  std::vector<int> picked;
  for (const Quantity& quantity : *quantities) {
    picked.push_back(index_of(std::ranges::find_if(
        features, [&](const Quantity& known) { return known.SameAs(quantity); })));
    if (picked.back() < std::ssize(features)) continue;
    features.push_back(quantity);
  }
  return picked;
}

std::vector<std::string> FeatureTable::Names() const {
  std::vector<std::string> names(robot_->features.size());
  std::ranges::transform(robot_->features, names.begin(), &Quantity::name);
  return names;
}

}  // namespace roam
