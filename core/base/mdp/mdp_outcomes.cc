#include "core/base/mdp/mdp_outcomes.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/system/log.h"
#include "core/base/text.h"

namespace roam {

absl::StatusOr<FiniteMdp> MdpFromOutcomes(const std::vector<Outcome>& outcomes) {
  int states = 0;
  int actions = 0;
  std::map<int, int> resting_places;  // By the state that an episode ends in.
  for (const auto& [entry, done] : outcomes) {
    states = std::max({states, entry.state + 1, entry.next + 1});
    actions = std::max(actions, entry.action + 1);
    if (done && entry.probability > 0) resting_places[entry.next] = entry.next;
  }
  std::vector<bool> listed(states);
  std::vector<bool> has_exit(states);
  for (const auto& [entry, done] : outcomes) {
    listed[entry.state] = true;
    if (entry.next != entry.state && entry.probability > 0) has_exit[entry.state] = true;
  }

  std::vector<MdpEntry> entries;
  int all_states = states;
  for (auto& [state, place] : resting_places) {
    if (has_exit[state]) place = all_states++;
    // Make() refuses what is too large.
    if ((place == state && listed[state]) || int64_t{all_states} * actions > kMaxMdpPairs) continue;
    for (int action = 0; action < actions; ++action) entries.push_back({place, action, place, 1});
  }
  for (const auto& [entry, done] : outcomes) {
    entries.push_back(entry);
    if (done && entry.probability > 0) entries.back().next = resting_places[entry.next];
  }
  if (all_states > states) {
    Log("episodes end in ", Counted(all_states - states, "state"),
        " with a way out; each gets an absorbing copy, numbered from ", states);
  }
  return FiniteMdp::Make(all_states, actions, std::move(entries));
}

}  // namespace roam
