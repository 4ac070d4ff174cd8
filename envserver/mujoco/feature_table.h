#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "envserver/mujoco/quantities.h"
#include "envserver/mujoco/robot_simulation.h"

namespace roam {

// A model's features: its observation, then whatever else has been picked by name.
class FeatureTable {
 public:
  static absl::StatusOr<FeatureTable> Make(std::shared_ptr<const mjModel> model,
                                           const std::vector<std::string>& also_observed,
                                           bool clock);

  // The features that a name, or an index into the observation, stands for. It adds those that
  // are new. InvalidArgument if there are none.
  absl::StatusOr<std::vector<int>> Pick(const std::string& name);

  // Each is unique, and picks its own feature.
  std::vector<std::string> Names() const;
  Interval UsualRange(int feature) const { return features_[feature].usual_range; }
  int observation_width() const { return observation_width_; }
  std::shared_ptr<const Robot> robot() const { return robot_; }

 private:
  explicit FeatureTable(const mjModel& model) : names_(model) {}

  QuantityNames names_;
  std::vector<Quantity> features_;
  int observation_width_ = 0;
  std::shared_ptr<Robot> robot_ = std::make_shared<Robot>();
};

}  // namespace roam
