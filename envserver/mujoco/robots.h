#pragma once

#include <memory>
#include <optional>

#include "core/base/config/settings.h"
#include "envserver/domain/domain.h"
#include "envserver/mujoco/model_folder.h"

namespace roam {

// The robots of thesis chapters 8 and 9.
std::unique_ptr<Domain> ReadAnt(Settings env);
std::unique_ptr<Domain> ReadAntStairs(Settings env);
std::unique_ptr<Domain> ReadHumanoid(Settings env);
std::unique_ptr<Domain> ReadHandReach(Settings env);

// A user's model.
std::unique_ptr<Domain> ReadMjcf(Settings env, const std::optional<ModelFolder>& folder);

}  // namespace roam
