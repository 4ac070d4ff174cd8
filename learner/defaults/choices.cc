#include "learner/defaults/choices.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "learner/agents/registry.h"

namespace roam {
namespace {

std::string Shown(const Json& value) {
  constexpr size_t kMostEntries = 8;
  if (!value.is_array() || value.size() <= kMostEntries) {
    return Printable(absl::StrReplaceAll(value.dump(), {{"\"", ""}, {",", ", "}, {":", ": "}}));
  }
  return absl::StrCat("[", Shown(value.front()), ", ... ", value.size(), " in all]");
}

}  // namespace

Choices::Choices(Document& document, RunConfig config, const RunConfig* stored)
    : document_(document),
      config_(std::move(config)),
      plain_(Json::parse(config_.resolved)),
      stored_(stored != nullptr ? Json::parse(stored->resolved) : Json::object()) {}

absl::Status Choices::Reread() {
  ROAM_ASSIGN_OR_RETURN(config_, ReadRunConfigWithUnreadKeys(document_));
  return absl::OkStatus();
}

bool Choices::Open(const std::string& key) {
  if (Given(key) || config_.unread.contains(key)) return false;
  // A checkpoint does not fix how the run is logged.
  if (key.starts_with("logging.") || !stored_.contains(PointerTo(key))) return true;
  document_.Fill(key, stored_[PointerTo(key)]);
  return false;
}

void Choices::Set(const std::string& key, const Json& value, const std::string& why) {
  document_.Fill(key, value);
  if (why.empty() || plain_.value(PointerTo(key), Json()) == value) return;
  auto made = std::ranges::find(made_, why, &Made::why);
  if (made == made_.end()) made = made_.insert(made, {.why = why, .assignments = {}});
  made->assignments.push_back(absl::StrCat(key, ": ", Shown(value)));
}

std::vector<std::string> Choices::Lines() const {
  std::vector<std::string> lines;
  lines.reserve(made_.size());
  for (const Made& made : made_) {
    lines.push_back(made.assignments.empty()
                        ? made.why
                        : absl::StrCat(absl::StrJoin(made.assignments, ", "), " (", made.why, ")"));
  }
  return lines;
}

}  // namespace roam
