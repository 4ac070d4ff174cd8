#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "envserver/mujoco/engine.h"
#include "envserver/mujoco/model_folder.h"

namespace roam {

struct LoadedModel {
  std::shared_ptr<const mjModel> model;
  // Of the content of all its files, wherever they lie. Empty if it is built in.
  std::string hash;
};

// One of the files in models/, which are part of the binary.
absl::StatusOr<LoadedModel> LoadBuiltInModel(const std::string& name);

// InvalidArgument on a file that is missing, broken or not allowed.
absl::StatusOr<LoadedModel> LoadModel(const ModelFolder& folder, const std::string& file);

}  // namespace roam
