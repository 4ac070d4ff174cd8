#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "envserver/domain/domain.h"

namespace roam {

// The step that arrives in a goal earns 1 and ends the episode.
inline StepOutcome OutcomeOf(bool arrived) {
  return arrived ? StepOutcome{.ending = Ending::kTerminated, .reward = 1} : StepOutcome{};
}

// The goals that belong to single entries of `env.cmps`, named ENTRY/goal-N.
class EntryGoals {
 public:
  struct Goal {
    int entry = 0;
    int number = 0;
  };

  // Every spec that is sent or stored lists all names, so only this many entries get goals, and
  // none whose name is longer.
  static constexpr size_t kMaxEntries = 200;
  static constexpr size_t kLongestName = 200;

  void Add(int entry, const std::string& name, int goals);

  std::vector<std::string> Names() const;
  // Empty unless `task` is among the names.
  std::optional<Goal> Find(std::string_view task) const;

 private:
  struct Owner {
    int entry = 0;
    std::string prefix;
    int goals = 0;
  };

  std::vector<Owner> owners_;
};

}  // namespace roam
