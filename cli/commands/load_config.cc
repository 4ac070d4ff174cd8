#include "cli/commands/load_config.h"

#include "core/base/status.h"
#include "launch/envs/config_name.h"

namespace roam {

absl::StatusOr<Document> LoadConfig(const std::string& config,
                                    const std::vector<Override>& overrides) {
  ROAM_ASSIGN_OR_RETURN(Document document, config.empty()
                                               ? Document::Parse("env: {}", "the command line")
                                               : LoadNamedConfig(config));
  for (const auto& [assignment, origin] : overrides) {
    ROAM_RETURN_IF_ERROR(document.Set(assignment, origin));
  }
  return document;
}

}  // namespace roam
