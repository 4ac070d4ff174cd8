#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/json.h"
#include "core/base/rollout/constraints.h"

namespace roam {

class Settings;

// An entry of `constraints`. Each bound has one number for all its features, one for each, or none.
struct ConstraintEntry {
  std::vector<std::string> features;
  std::vector<double> above;
  std::vector<double> below;
};

// Reads `constraints` from the top level.
std::vector<ConstraintEntry> ReadConstraints(Settings root);

// A KeyError() if the entries do not fit the environment.
absl::StatusOr<Constraints> FindConstraints(const std::vector<ConstraintEntry>& entries,
                                            const EnvSpec& spec);

// A user's model or module sends only the features that its settings name, so this adds those of a
// config's constraints to `env.extra_features`.
void OfferConstrainedFeatures(Json& config);

}  // namespace roam
