#pragma once

#include <memory>
#include <span>
#include <stdexcept>

#include <mujoco/mujoco.h>

#include "core/base/interval.h"

namespace roam {

// What any MuJoCo call throws, after SetUpMujoco(), where it would otherwise end the process.
class MujocoError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Call before anything else of MuJoCo's. Cheap after the first time.
void SetUpMujoco();

struct MujocoDeleter {
  void operator()(mjModel* model) const { mj_deleteModel(model); }
  void operator()(mjData* data) const { mj_deleteData(data); }
};

using ModelPtr = std::unique_ptr<mjModel, MujocoDeleter>;
using DataPtr = std::unique_ptr<mjData, MujocoDeleter>;

// One row of an array of ranges.
inline Interval RowAsInterval(const mjtNum* ranges, int64_t row) {
  return {.low = ranges[2 * row], .high = ranges[2 * row + 1]};
}

// An affine gain or bias is a constant, a factor on the length, and one on the speed.
inline std::span<mjtNum, 3> GainOf(const mjModel& model, int64_t actuator) {
  return std::span<mjtNum, 3>(model.actuator_gainprm + mjNGAIN * actuator, 3);
}
inline std::span<mjtNum, 3> BiasOf(const mjModel& model, int64_t actuator) {
  return std::span<mjtNum, 3>(model.actuator_biasprm + mjNBIAS * actuator, 3);
}

bool HasGravity(const mjModel& model);

// MuJoCo warns when it resets a simulation by itself, or drops contacts for lack of memory.
bool HasWarned(const mjData& data);

}  // namespace roam
