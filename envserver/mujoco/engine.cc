#include "envserver/mujoco/engine.h"

#include <algorithm>
#include <filesystem>
#include <mutex>

#include <dlfcn.h>

namespace roam {
namespace {

// MuJoCo would also write warnings to a file. Those that matter are counted in mjData.
void ThrowErrors(const mjLogMessage* message) {
  if (message->level == mjLOG_ERROR) throw MujocoError(message->subject);
}

// Cables, PID actuators and the like, which MuJoCo installs beside its library.
void LoadBundledPlugins() {
  Dl_info library{};
  if (dladdr(mj_versionString(), &library) == 0) return;
  const auto folder =
      std::filesystem::path(library.dli_fname).parent_path() / "../bin/mujoco_plugin";
  mj_loadAllPluginLibraries(folder.c_str(), nullptr);
}

}  // namespace

void SetUpMujoco() {
  static std::once_flag once;
  std::call_once(once, [] {
    mju_setLogHandler(ThrowErrors);
    // A cached asset would escape both the model's hash and the check of its path.
    mj_setCacheCapacity(mj_getCache(), 0);
    LoadBundledPlugins();
  });
}

bool HasGravity(const mjModel& model) {
  return (model.opt.disableflags & mjDSBL_GRAVITY) == 0 && mju_norm3(model.opt.gravity) > 0;
}

bool HasWarned(const mjData& data) {
  return std::ranges::any_of(data.warning,
                             [](const mjWarningStat& kind) { return kind.number != 0; });
}

}  // namespace roam
