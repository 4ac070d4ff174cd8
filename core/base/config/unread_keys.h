#pragma once

#include <map>
#include <string>

#include "absl/status/status.h"
#include "core/base/config/document.h"
#include "core/base/config/run_config.h"

// Keys that exist, but that a run's choice of algorithm, optimiser or memory makes it pass over.

namespace roam {

// These two are defined in run_config.cc. The first is ReadRunConfig() without the check below. The
// second reads only the algorithm, the policy and `finetune`, with defaults for any bad values.
absl::StatusOr<RunConfig> ReadRunConfigWithUnreadKeys(const Document& document);
RunConfig ReadChoices(const Json& root);

// A KeyError() for an unread key that the user set. One that came with a preset passes, as does one
// in a file whose own choices read it, so that a config can be the start for another algorithm.
absl::Status CheckUnreadKeys(const Document& document, const RunConfig& config);

// The keys that the check would refuse from Document::Set(), each with its error.
std::map<std::string, absl::Status> UnreadKeys(const Document& document, const RunConfig& config);

// `config.resolved` without the keys of other choices, which is how a run stores its config.
Json ResolvedWithoutUnreadKeys(const RunConfig& config);

}  // namespace roam
