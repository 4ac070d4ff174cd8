#include "envserver/mujoco/feature_table.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/base/status.h"

namespace roam {

absl::StatusOr<FeatureTable> FeatureTable::Make(std::shared_ptr<const mjModel> model,
                                                const std::vector<std::string>& also_observed,
                                                bool clock) {
  FeatureTable table(*model);
  table.features_ = table.names_.state();
  for (const std::string& name : also_observed) ROAM_RETURN_IF_ERROR(table.Pick(name).status());
  *table.robot_ = {.model = std::move(model), .observed = table.features_, .unobserved = {}};
  if (clock) table.features_.push_back({.name = "clock", .usual_range = {.low = 0, .high = 1}});
  table.observation_width_ = static_cast<int>(table.features_.size());
  return table;
}

absl::StatusOr<std::vector<int>> FeatureTable::Pick(const std::string& name) {
  const auto index_of = [&](auto found) { return static_cast<int>(found - features_.begin()); };
  if (int index = 0; absl::SimpleAtoi(name, &index)) {
    if (0 <= index && index < observation_width_) return std::vector{index};
    return BadInput("expected an index from 0 to ", observation_width_ - 1, ", got ", index);
  }
  const absl::StatusOr<std::vector<Quantity>> quantities = names_.Find(name);
  if (!quantities.ok()) {
    const auto named = std::ranges::find(features_, name, &Quantity::name);
    if (named != features_.end() && named->array == nullptr) return std::vector{index_of(named)};
    return quantities.status();
  }
  std::vector<int> picked;
  for (const Quantity& quantity : *quantities) {
    picked.push_back(index_of(std::ranges::find_if(
        features_, [&](const Quantity& known) { return known.SameAs(quantity); })));
    if (picked.back() < std::ssize(features_)) continue;
    features_.push_back(quantity);
    robot_->unobserved.push_back(quantity);
  }
  return picked;
}

std::vector<std::string> FeatureTable::Names() const {
  std::vector<std::string> names(features_.size());
  std::ranges::transform(features_, names.begin(), &Quantity::name);
  return names;
}

}  // namespace roam
