#include "core/base/config/migration.h"

#include <nlohmann/json.hpp>

namespace roam {

void MigrateConfigOfFormat1(Json& config) {
  config.emplace("choose_defaults", false);
  if (Json& algorithm = config.emplace("algorithm", Json::object()).first.value();
      algorithm.is_object()) {
    algorithm.emplace("name", "alpha-mepol");
  }
  if (config.contains("env")) MigrateEnvOfFormat1(config["env"]);
}

// Only a server can tell what a user's model or module holds, so it is told which rules apply.
void MigrateEnvOfFormat1(Json& env) {
  if (!env.contains("type")) return;
  if (env["type"] == "mjcf" || env["type"] == "gymnasium") env.emplace("format", 1);
}

}  // namespace roam
