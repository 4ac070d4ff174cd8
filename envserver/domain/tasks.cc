#include "envserver/domain/tasks.h"

#include "absl/strings/str_cat.h"

namespace roam {

void EntryGoals::Add(int entry, const std::string& name, int goals) {
  if (owners_.size() == kMaxEntries || name.size() > kLongestName) return;
  owners_.push_back({.entry = entry, .prefix = name + "/goal-", .goals = goals});
}

std::vector<std::string> EntryGoals::Names() const {
  std::vector<std::string> names;
  for (const Owner& owner : owners_) {
    for (int i = 0; i < owner.goals; ++i) names.push_back(absl::StrCat(owner.prefix, i));
  }
  return names;
}

std::optional<EntryGoals::Goal> EntryGoals::Find(std::string_view task) const {
  for (const Owner& owner : owners_) {
    if (!task.starts_with(owner.prefix)) continue;
    const std::string_view number = task.substr(owner.prefix.size());
    for (int i = 0; i < owner.goals; ++i) {
      if (number == absl::StrCat(i)) return Goal{.entry = owner.entry, .number = i};
    }
  }
  return std::nullopt;
}

}  // namespace roam
