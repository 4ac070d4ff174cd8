#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/base/config/document.h"

// What the names of a config and of a task may stand for.

namespace roam {

// Whether it is no file or preset, and looks like Hopper-v5 or MODULE:FACTORY.
bool IsGymnasiumId(const std::string& config);

// A file, a preset, a Gymnasium id or a MuJoCo model.
absl::StatusOr<Document> LoadNamedConfig(const std::string& config);

// Sets finetune.task. In a Gymnasium environment, the id of another stands for that one's reward.
absl::Status SetTask(const std::string& task, const std::string& origin, Document& document);

}  // namespace roam
