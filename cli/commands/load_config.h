#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/commands/commands.h"
#include "core/base/config/document.h"
#include "core/base/status.h"

namespace roam {

// A file or preset, with the command line's changes.
inline absl::StatusOr<Document> LoadConfig(const std::string& config,
                                           const std::vector<Override>& overrides) {
  if (config.ends_with(".xml")) {
    return BadInput(
        "expected a YAML config, which can name the model in one line: env: {type: mjcf, model: ",
        config, "}");
  }
  ROAM_ASSIGN_OR_RETURN(Document document, config.empty()
                                               ? Document::Parse("env: {}", "the command line")
                                               : Document::Load(config));
  for (const auto& [assignment, origin] : overrides) {
    ROAM_RETURN_IF_ERROR(document.Set(assignment, origin));
  }
  return document;
}

}  // namespace roam
