#pragma once

#include <memory>
#include <stdexcept>

#include <mujoco/mujoco.h>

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

// Clears `data`, and puts it in the keyframe named "start", or else in the model's reference pose.
void ResetToStart(const mjModel& model, mjData& data);

}  // namespace roam
