#include "core/base/run/constraint_config.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "core/base/config/key_error.h"
#include "core/base/config/settings.h"
#include "core/base/status.h"

namespace roam {

std::vector<ConstraintEntry> ReadConstraints(Settings root) {
  std::vector<ConstraintEntry> entries;
  if (!root.Has("constraints") || root.HasWord("constraints")) {
    root.Choice("constraints", "none", {"none"});
    return entries;
  }
  for (Settings settings : root.Sections("constraints")) {
    const ConstraintEntry& entry =
        entries.emplace_back(ConstraintEntry{.features = settings.Texts("features", {}),
                                             .above = settings.Numbers("above", {}),
                                             .below = settings.Numbers("below", {})});
    if (entry.features.empty() || (entry.above.empty() && entry.below.empty())) {
      settings.Reject("", "expected features, and for them above, below or both");
    }
  }
  return entries;
}

absl::StatusOr<Constraints> FindConstraints(const std::vector<ConstraintEntry>& entries,
                                            const EnvSpec& spec) {
  Constraints constraints;
  for (const ConstraintEntry& entry : entries) {
    const std::string key = absl::StrCat("constraints[", &entry - entries.data(), "]");
    const absl::StatusOr<std::vector<int>> features = spec.FindFeatures(entry.features);
    if (!features.ok()) return KeyError(key + ".features", features.status().message());
    for (const auto& [name, given] :
         {std::pair(".above", &entry.above), {".below", &entry.below}}) {
      if (given->size() <= 1 || given->size() == features->size()) continue;
      return KeyError(key + name, absl::StrCat("expected one number, or one for each of the ",
                                               features->size(), " features, got ", given->size()));
    }
    for (size_t i = 0; i < features->size(); ++i) {
      const auto bound = [&](const std::vector<double>& given, double open) {
        return given.empty() ? open : given[i % given.size()];
      };
      const double low = bound(entry.above, -HUGE_VAL);
      const double high = bound(entry.below, HUGE_VAL);
      if (low > high)
        return KeyError(key, absl::StrCat("no state is above ", low, " and below ", high));
      const double origin = spec.OriginOf((*features)[i]);
      constraints.limits.push_back(
          {.feature = (*features)[i], .allowed = {.low = low - origin, .high = high - origin}});
    }
  }
  return constraints;
}

void OfferConstrainedFeatures(Json& config) {
  const Json type =
      config.contains("env") && config["env"].contains("type") ? config["env"]["type"] : Json();
  if (type != "mjcf" && type != "gymnasium") return;
  // Whatever is wrong with these keys is reported when the config is read.
  SettingsReader reader(config, "");
  std::vector<std::string> names = reader.Root().Section("env").Texts("extra_features", {});
  const size_t given = names.size();
  for (const ConstraintEntry& entry : ReadConstraints(reader.Root())) {
    for (const std::string& name : entry.features) {
      int index = 0;
      if (absl::SimpleAtoi(name, &index) || absl::StrContains(name, '*')) continue;
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  if (reader.status().ok() && names.size() > given) config["env"]["extra_features"] = names;
}

}  // namespace roam
