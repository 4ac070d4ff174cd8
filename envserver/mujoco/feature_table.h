#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "envserver/mujoco/quantities.h"
#include "envserver/mujoco/robot.h"

namespace roam {

// A model's features: its state in the world's frame, then whatever else has been picked by name.
class FeatureTable {
 public:
  // It fills in what is read from `robot`.
  static absl::StatusOr<FeatureTable> Make(Robot robot,
                                           const std::vector<std::string>& also_observed,
                                           bool clock);

  // The features that a name, or an index into the state, stands for. It adds those that
  // are new. InvalidArgument if there are none.
  absl::StatusOr<std::vector<int>> Pick(const std::string& name);

  // Each is unique, and picks its own feature.
  std::vector<std::string> Names() const;
  const Quantity& operator[](int feature) const { return robot_->features[feature]; }
  int state_width() const { return state_width_; }
  std::shared_ptr<const Robot> robot() const { return robot_; }

 private:
  explicit FeatureTable(const mjModel& model) : names_(model) {}

  QuantityNames names_;
  int state_width_ = 0;
  std::shared_ptr<Robot> robot_ = std::make_shared<Robot>();
};

}  // namespace roam
