#pragma once

#include <memory>
#include <optional>

#include "core/base/config/settings.h"
#include "envserver/domain/domain.h"
#include "envserver/mujoco/model_folder.h"

namespace roam {

// Finite MDPs of one size as a class of CMPs. The observation is the state. Files are looked up in
// `models`, and refused without it.
std::unique_ptr<Domain> ReadFinite(Settings env, const std::optional<ModelFolder>& models);

}  // namespace roam
