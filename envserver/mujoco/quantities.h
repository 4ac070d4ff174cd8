#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/env/spec.h"
#include "envserver/mujoco/engine.h"

namespace roam {

// One named number of a simulation's state.
struct Quantity {
  mjtNum* mjData::* array = nullptr;
  int index = 0;
  std::string name;
  Interval usual_range;  // For a heatmap's axis.

  double In(const mjData& data) const { return (data.*array)[index]; }
  bool NeedsKinematics() const;
  bool SameAs(const Quantity& other) const { return array == other.array && index == other.index; }
};

// Names the numbers of a model, as docs/your-environment.md lists them.
class QuantityNames {
 public:
  explicit QuantityNames(const mjModel& model);

  // All positions, then all velocities, then the actuators' activations.
  const std::vector<Quantity>& state() const { return state_; }

  // What a name stands for: one number, or all the coordinates of a joint, body or site.
  // InvalidArgument if it is unknown or could mean two things.
  absl::StatusOr<std::vector<Quantity>> Find(const std::string& name) const;

 private:
  struct Entry {
    std::string kind;
    std::string name;
    std::vector<Quantity> quantities;
  };

  void AddJoint(const mjModel& model, int joint, std::vector<Quantity>& velocities);
  void AddPlaces(const mjModel& model);
  void QualifySharedNames();
  void AddEach(const std::string& kind, const std::vector<Quantity>& quantities);

  std::vector<Interval> space_;  // Where x, y and z usually lie.
  std::vector<Quantity> state_;
  std::vector<Entry> entries_;
};

// Whether a joint lets the robot travel without bound.
bool CanTravel(const mjModel& model);

}  // namespace roam
