#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/env/spec.h"
#include "envserver/mujoco/engine.h"

namespace roam {

// The angle between the z axis of a frame and the vertical.
double TiltOf(const mjtNum* quaternion);

// One named number of a simulation's state.
struct Quantity {
  mjtNum* mjData::* array = nullptr;
  int index = 0;
  std::string name;
  Interval usual_range;  // For a heatmap's axis.
  bool limited = false;  // Whether that is a joint's range, rather than a guess.
  bool is_tilt = false;  // Of the quaternion that begins there.

  double In(const mjData& data) const {
    return is_tilt ? TiltOf(data.*array + index) : (data.*array)[index];
  }
  bool NeedsKinematics() const;
  bool SameAs(const Quantity& other) const {
    return array == other.array && index == other.index && is_tilt == other.is_tilt;
  }
};

// Names the numbers of a model, as docs/robots.md lists them.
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

// Its own name, or one like "body3".
std::string NameInModel(const mjModel& model, mjtObj type, int id);

// Whether this joint, or any, lets what it carries travel without bound.
bool LetsTravel(const mjModel& model, int joint);
bool CanTravel(const mjModel& model);

}  // namespace roam
