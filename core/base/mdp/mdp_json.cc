#include "core/base/mdp/mdp_json.h"

#include <optional>
#include <string>
#include <utility>

#include <nlohmann/json.hpp>

#include "absl/strings/numbers.h"
#include "core/base/mdp/mdp_outcomes.h"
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

// Its states and actions are the keys of objects, or places in lists.
bool IsGymnasiumTable(const Json& table) {
  if (table.is_object()) return table.contains("0") || table.contains("1");
  const Json::json_pointer outcome("/0/0/0");
  return table.contains(outcome) && table[outcome].is_array();
}

std::optional<int> AsIndex(std::string_view text) {
  int index = 0;
  if (absl::SimpleAtoi(text, &index) && index >= 0 && index < kMaxMdpStates) return index;
  return std::nullopt;
}

absl::Status ReadOutcomes(const std::string& state_key, const std::string& action_key,
                          const Json& list, std::vector<Outcome>& outcomes) {
  const std::string place = absl::StrCat("P[", Quoted(state_key), "][", Quoted(action_key), "]");
  const std::optional<int> state = AsIndex(state_key);
  const std::optional<int> action = AsIndex(action_key);
  if (!state || !action) {
    return BadInput(place, ": expected states and actions from 0 to ", kMaxMdpStates - 1);
  }
  for (const Json& outcome : list) {
    const bool shaped = outcome.is_array() && outcome.size() == 4 && outcome[0].is_number() &&
                        outcome[1].is_number() &&
                        (outcome[3].is_boolean() || outcome[3].is_number());
    const std::optional<int> next = shaped ? AsIndex(outcome[1].dump()) : std::nullopt;
    if (!next) {
      return BadInput(place, ": expected [probability, next state, reward, done] as in ",
                      "Gymnasium's env.P, got ", Quoted(outcome.dump()));
    }
    outcomes.push_back(
        {.entry = {*state, *action, *next, outcome[0].get<double>()},
         .done = outcome[3].is_boolean() ? outcome[3].get<bool>() : outcome[3] != 0});
  }
  return absl::OkStatus();
}

absl::StatusOr<FiniteMdp> ReadGymnasiumTable(const Json& table) {
  std::vector<Outcome> outcomes;
  for (const auto& state : table.items()) {
    for (const auto& action : state.value().items()) {
      ROAM_RETURN_IF_ERROR(ReadOutcomes(state.key(), action.key(), action.value(), outcomes));
    }
  }
  return MdpFromOutcomes(outcomes);
}

absl::StatusOr<FiniteMdp> ReadTransitions(const Json& table) {
  if (IsGymnasiumTable(table)) return ReadGymnasiumTable(table);
  if (!table.is_array() || table.empty() || !table[0].is_array() || table[0].empty()) {
    return BadInput("transitions: expected lists nested as [state][action][next state]");
  }
  const auto states = static_cast<int>(table.size());
  const auto actions = static_cast<int>(table[0].size());
  if (actions != states && table[0][0].is_array() && std::ssize(table[0][0]) == actions) {
    return BadInput("transitions: its shape is (", states, ", ", actions, ", ", actions,
                    "); expected (states, actions, states); if actions come first, save "
                    "P.transpose(1, 0, 2)");
  }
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

// The MDP may have absorbing states beyond the `listed` ones.
absl::Status ReadInitial(const Json& initial, int listed, FiniteMdp& mdp) {
  if (initial.is_null()) return absl::OkStatus();
  if (initial.is_number_integer()) return InContext("initial", mdp.SetStart(initial));
  ROAM_ASSIGN_OR_RETURN(std::vector<double> shares,
                        ReadNumberList(initial, listed, "initial", "state"));
  shares.resize(mdp.states());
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
  if (!root.is_object() || IsGymnasiumTable(root)) return ReadTransitions(root);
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
  const auto listed = static_cast<int>(root["transitions"].size());
  if (root.contains("initial")) ROAM_RETURN_IF_ERROR(ReadInitial(root["initial"], listed, mdp));
  return mdp;
}

}  // namespace roam
