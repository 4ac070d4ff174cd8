#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/base/config/settings.h"
#include "core/base/mdp/named_mdps.h"
#include "envserver/mujoco/model_folder.h"

namespace roam {

// Reads the key `mdp` of `section`: a name, a file of `models`, or a section like a JSON file.
absl::StatusOr<DescribedMdp> ReadMdpSetting(Settings section,
                                            const std::optional<ModelFolder>& models);

}  // namespace roam
