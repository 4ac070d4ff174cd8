#include "core/base/mdp/mdp_json.h"

#include <string>
#include <utility>

#include <nlohmann/json.hpp>

#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/text.h"

namespace roam {
namespace {

absl::Status CheckList(const Json& list, int size, std::string_view place, std::string_view each) {
  if (!list.is_array()) {
    return BadInput(place, ": expected a list with an entry for each ", each, ", got ",
                    Quoted(list.dump()));
  }
  if (std::ssize(list) == size) return absl::OkStatus();
  return BadInput(place, ": the list has length ", list.size(), "; expected ", size,
                  ", an entry for each ", each);
}

absl::StatusOr<FiniteMdp> ReadTransitions(const Json& table) {
  if (!table.is_array() || table.empty() || !table[0].is_array() || table[0].empty()) {
    return BadInput("transitions: expected lists nested as [state][action][next state]");
  }
  const auto states = static_cast<int>(table.size());
  const auto actions = static_cast<int>(table[0].size());
  std::vector<MdpEntry> entries;
  for (int state = 0; state < states; ++state) {
    ROAM_RETURN_IF_ERROR(CheckList(table[state], actions,
                                   absl::StrCat("transitions[", state, "] (state ", state, ")"),
                                   "action, as in state 0"));
    for (int action = 0; action < actions; ++action) {
      const std::string place = absl::StrCat("transitions[", state, "][", action, "] (state ",
                                             state, ", action ", action, ")");
      ROAM_ASSIGN_OR_RETURN(const std::vector<double> row,
                            ReadNumberList(table[state][action], states, place, "next state"));
      for (int next = 0; next < states; ++next) {
        if (row[next] != 0) entries.push_back({state, action, next, row[next]});
      }
    }
  }
  return FiniteMdp::Make(states, actions, std::move(entries));
}

absl::Status ReadInitial(const Json& initial, FiniteMdp& mdp) {
  if (initial.is_null()) return absl::OkStatus();
  if (initial.is_number_integer()) return InContext("initial", mdp.SetStart(initial));
  ROAM_ASSIGN_OR_RETURN(std::vector<double> shares,
                        ReadNumberList(initial, mdp.states(), "initial", "state"));
  return InContext("initial", mdp.SetInitial(std::move(shares)));
}

}  // namespace

absl::StatusOr<std::vector<double>> ReadNumberList(const Json& list, int size,
                                                   std::string_view place, std::string_view each) {
  ROAM_RETURN_IF_ERROR(CheckList(list, size, place, each));
  std::vector<double> numbers(size);
  for (int i = 0; i < size; ++i) {
    if (list[i].is_string()) {
      return BadInput(place, ": entry ", i, " is the text ", Quoted(list[i].get<std::string>()),
                      "; expected a number, without quotes");
    }
    if (!list[i].is_number()) {
      return BadInput(place, ": entry ", i, " is ", Quoted(list[i].dump()), "; expected a number");
    }
    numbers[i] = list[i];
  }
  return numbers;
}

absl::StatusOr<FiniteMdp> ParseMdpJson(std::string_view text) {
  ROAM_ASSIGN_OR_RETURN(const Json root, ParseJson(text));
  if (!root.is_object()) return ReadTransitions(root);
  const std::vector<std::string> keys = {"transitions", "initial"};
  for (const auto& item : root.items()) {
    if (std::ranges::count(keys, item.key()) > 0) continue;
    // Other programs keep rewards and names beside the dynamics; a slip must not pass as those.
    if (Nearest(item.key(), keys) || !root.contains("transitions")) {
      return BadInput("unknown key ", Quoted(item.key()), "; ", Suggestion(item.key(), keys));
    }
    Warn("ignoring the MDP's key ", Quoted(item.key()), "; roam reads transitions and initial");
  }
  if (!root.contains("transitions")) return BadInput("the key 'transitions' is missing");
  ROAM_ASSIGN_OR_RETURN(FiniteMdp mdp, ReadTransitions(root["transitions"]));
  if (root.contains("initial")) ROAM_RETURN_IF_ERROR(ReadInitial(root["initial"], mdp));
  return mdp;
}

}  // namespace roam
