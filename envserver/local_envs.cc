#include "envserver/local_envs.h"

#include <nlohmann/json.hpp>

#include "core/base/config/key_error.h"
#include "core/base/status.h"
#include "core/base/system/machine.h"
#include "envserver/classic/mountain_car.h"
#include "envserver/grid/gridworld.h"
#include "envserver/grid/slope_grid.h"

namespace roam {

std::vector<EnvType> BuiltInEnvTypes() {
  return {{.name = "slope-grid",
           .summary = "A continuous maze drawn in ASCII, with a slope that pushes the agent",
           .read = ReadSlopeGrid},
          {.name = "gridworld",
           .summary = "Four continuous rooms, in any number of independent copies",
           .read = ReadGridWorld},
          {.name = "mountain-car",
           .summary = "An underpowered car in a valley, with a wall in place of the goal",
           .read = ReadMountainCar}};
}

absl::StatusOr<EnvSpec> LocalEnvs::Describe(const std::string& settings) {
  ROAM_ASSIGN_OR_RETURN(const auto described, Load(settings));
  return described->spec;
}

absl::StatusOr<std::unique_ptr<BatchedEnv>> LocalEnvs::Open(const EnvRequest& request) {
  ROAM_ASSIGN_OR_RETURN(auto described, Load(request.settings));
  return OpenSlots(std::move(described), request.slots, request.task);
}

absl::StatusOr<std::shared_ptr<const DescribedDomain>> LocalEnvs::Load(
    const std::string& settings) {
  const absl::MutexLock lock(mutex_);
  if (last_domain_ != nullptr && settings == last_settings_) return last_domain_;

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
  last_settings_ = settings;
  last_domain_ = std::move(described);
  return last_domain_;
}

}  // namespace roam
