#include "study/sweep/misplaced.h"

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/config/document.h"
#include "core/base/config/key_error.h"
#include "core/base/formats/json_fields.h"
#include "learner/agents/registry.h"

namespace roam {
namespace {

// Any preset will do, since with a task it either reads a key or knows who would.
bool IsConfigKey(std::string_view key) {
  absl::StatusOr<Document> preset = Document::Load("slope");
  if (!preset.ok() || !preset->Set("finetune.task=any", "").ok()) return false;
  const absl::StatusOr<RunConfig> config = ReadRunConfig(*preset);
  if (!config.ok()) return false;
  for (const auto& [unread, unused] : config->unread) {
    if (key == unread || key.starts_with(unread + ".")) return true;
  }
  const Json all = Json::parse(config->resolved);
  const Json* node = &all;
  for (const std::string_view name : absl::StrSplit(key, '.')) node = &Field(*node, name);
  return !node->is_null();
}

}  // namespace

absl::Status ExplainMisplaced(const absl::Status& status) {
  const std::optional<std::string> place = BlamedKey(status);
  if (!place || !absl::StrContains(status.message(), ": unknown key")) return status;
  const bool in_variant = place->starts_with("variants[");
  const std::string key = in_variant ? place->substr(place->find('.') + 1) : *place;
  if (key == "seed" || key == "seeds") {
    return KeyError(*place, in_variant ? "all variants share the top level's 'seeds'"
                                       : "unknown key; did you mean 'seeds'?");
  }
  // A config has these too, but finetune.tasks is the likelier aim.
  if (key == "tasks" || key == "finetune.task" || !IsConfigKey(key)) return status;
  return KeyError(*place,
                  absl::StrCat("a config key goes under 'set', as in set: {", key, ": ...}"));
}

}  // namespace roam
