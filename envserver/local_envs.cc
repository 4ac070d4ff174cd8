#include "envserver/local_envs.h"

#include <nlohmann/json.hpp>

#include "core/base/config/key_error.h"
#include "core/base/status.h"
#include "core/base/system/machine.h"
#include "envserver/classic/mountain_car.h"
#include "envserver/finite/finite_domain.h"
#include "envserver/grid/gridworld.h"
#include "envserver/grid/slope_grid.h"
#include "envserver/minigrid/minigrid.h"
#include "envserver/mujoco/robots.h"
#include "envserver/point_maze/point_maze.h"

namespace roam {

namespace {

constexpr size_t kMaxSettingsBytes = 16'000'000;

std::unique_ptr<Domain> RefusePython(Settings env) {
  env.Abandon("type", "gymnasium needs the Python env server: python -m roam_rl.serve");
  return nullptr;
}

}  // namespace

std::vector<EnvType> BuiltInEnvTypes(const std::optional<ModelFolder>& models) {
  return {{.name = "slope-grid",
           .summary = "A continuous maze drawn in ASCII, with a slope that pushes the agent",
           .read = ReadSlopeGrid},
          {.name = "gridworld",
           .summary = "Four continuous rooms, in any number of independent copies",
           .read = ReadGridWorld},
          {.name = "mountain-car",
           .summary = "An underpowered car in a valley, with a wall in place of the goal",
           .read = ReadMountainCar},
          {.name = "point-maze",
           .summary = "Seven mazes of thin walls, on which explorers are compared by coverage",
           .read = ReadPointMaze},
          {.name = "minigrid",
           .summary = "Rooms of cells with doors, seen through a 7x7 window",
           .read = ReadMiniGrid},
          {.name = "finite",
           .summary = "A finite MDP: one from 'roam tabular list', or your own matrix",
           .read = [models](Settings env) { return ReadFinite(env, models); }},
          {.name = "ant", .summary = "MuJoCo: a robot with four legs", .read = ReadAnt},
          {.name = "ant-stairs",
           .summary = "MuJoCo: that robot at the top or the foot of a staircase",
           .read = ReadAntStairs},
          {.name = "humanoid",
           .summary = "MuJoCo: a robot with two legs and two arms",
           .read = ReadHumanoid},
          {.name = "hand-reach", .summary = "MuJoCo: a hand with 24 joints", .read = ReadHandReach},
          {.name = "mjcf",
           .summary = "MuJoCo: any model file of your own",
           .read = [models](Settings env) { return ReadMjcf(env, models); }},
          {.name = kPythonEnvType,
           .summary = "Any Gymnasium environment, through the Python package roam_rl",
           .read = RefusePython}};
}

// Always afresh, so that a server that stays up notices a model file that has changed.
absl::StatusOr<EnvSpec> LocalEnvs::Describe(const std::string& settings) {
  const absl::MutexLock lock(mutex_);
  ROAM_ASSIGN_OR_RETURN(const auto described, Load(settings));
  return described->spec;
}

absl::StatusOr<std::unique_ptr<BatchedEnv>> LocalEnvs::Open(const EnvRequest& request) {
  absl::ReleasableMutexLock lock(mutex_);
  const bool loaded = last_domain_ != nullptr && request.settings == last_settings_;
  ROAM_ASSIGN_OR_RETURN(auto described, loaded ? last_domain_ : Load(request.settings));
  lock.Release();
  return OpenSlots(std::move(described), request, pool_);
}

absl::StatusOr<std::shared_ptr<const DescribedDomain>> LocalEnvs::Load(
    const std::string& settings) {
  if (settings.size() > kMaxSettingsBytes)
    return KeyError("env", "expected at most 16 MB of settings");
  const absl::StatusOr<Json> json = ParseJson(settings);
  if (!json.ok()) return KeyError("env", json.status().message());

  std::vector<std::string> names(types_.size());
  std::ranges::transform(types_, names.begin(), &EnvType::name);

  SettingsReader reader(*json, "env");
  Settings root = reader.Root();
  const std::string name = root.Choice("type", kRequired, names);
  ROAM_RETURN_IF_ERROR(reader.status());

  auto described = std::make_shared<DescribedDomain>();
  described->domain = std::ranges::find(types_, name, &EnvType::name)->read(root);
  ROAM_RETURN_IF_ERROR(reader.Finish());
  described->spec = described->domain->Describe();
  described->spec.server_build = BuildAndProcessor();
  described->spec.settings = reader.resolved().dump();
  if (const absl::Status valid = described->spec.Validate(); !valid.ok()) {
    return KeyError("env", valid.message());
  }
  described->spec.ShareWalls();
  last_settings_ = settings;
  last_domain_ = std::move(described);
  return last_domain_;
}

}  // namespace roam
