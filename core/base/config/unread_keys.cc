#include "core/base/config/unread_keys.h"

#include <algorithm>
#include <initializer_list>
#include <vector>

#include <nlohmann/json.hpp>

#include "absl/strings/str_replace.h"
#include "core/base/config/key_error.h"

namespace roam {
namespace {

struct Use {
  std::string key;
  bool read = false;
  std::string needs;  // What would make the run read it.

  absl::Status Error() const {
    return KeyError(key, "has no effect on this run; it is read only when " + needs);
  }
};

Json::json_pointer Pointer(const std::string& key) {
  return Json::json_pointer("/" + absl::StrReplaceAll(key, {{".", "/"}}));
}

bool Has(const Json& tree, const std::string& key) { return tree.contains(Pointer(key)); }

void Add(const std::string& section, std::initializer_list<const char*> names, bool read,
         const std::string& needs, std::vector<Use>& uses) {
  for (const char* name : names) {
    uses.push_back({.key = ChildKey(section, name), .read = read, .needs = needs});
  }
}

void AddOptimiser(const std::string& section, const OptimiserConfig& optimiser,
                  bool critic_shares_rate, std::vector<Use>& uses) {
  const bool ppo = optimiser.kind == OptimiserKind::kPpo;
  const std::string needs_ppo = section + ".optimiser is ppo";
  Add(section, {"learning_rate"}, ppo || critic_shares_rate, needs_ppo, uses);
  Add(section, {"minibatches"}, ppo || optimiser.critic.batch_size == 0, needs_ppo, uses);
  Add(section, {"clip", "passes", "entropy_bonus"}, ppo, needs_ppo, uses);
  Add(section, {"kl_threshold", "max_backtracks", "cg_iterations", "damping"}, !ppo,
      section + ".optimiser is trpo", uses);
}

// Every key that depends on a choice. `given` is the tree that `config` was read from.
std::vector<Use> UsesByChoice(const RunConfig& config, const Json& given) {
  const AlgorithmConfig& algorithm = config.algorithm;
  const bool mepol = algorithm.mepol();
  const bool maxent = algorithm.method == Method::kMaxEnt;
  const bool replays = algorithm.method == Method::kRe3 || algorithm.method == Method::kApt;
  const std::string on_rewards = "algorithm.name is alpha-ppo, maxent, re3 or apt";
  std::vector<Use> uses;
  Add("algorithm", {"max_steps"}, mepol, "algorithm.name is alpha-mepol or mepol", uses);
  Add("algorithm",
      {"optimiser", "discount", "gae_lambda", "schedule_epochs", "critic", "reward_scale"}, !mepol,
      on_rewards, uses);
  if (mepol) {
    Add("algorithm", {"clip", "passes", "minibatches", "entropy_bonus", "cg_iterations", "damping"},
        false, on_rewards, uses);
  } else {
    AddOptimiser("algorithm", algorithm.optimiser,
                 !maxent && !Has(given, "algorithm.critic.learning_rate"), uses);
  }
  Add("algorithm", {"replay_size"}, maxent || replays, "algorithm.name is maxent, re3 or apt",
      uses);
  Add("algorithm", {"replay_k"}, replays, "algorithm.name is re3 or apt", uses);
  Add("algorithm", {"member_epochs", "density_batches", "bandwidth", "components"}, maxent,
      "algorithm.name is maxent", uses);
  AddOptimiser("finetune", config.finetune.optimiser, /*critic_shares_rate=*/false, uses);

  const MemoryKind memory = config.policy.memory.kind;
  Add("policy", {"window"}, memory == MemoryKind::kWindow, "policy.memory is window", uses);
  Add("policy", {"traces"}, memory == MemoryKind::kTraces, "policy.memory is traces", uses);
  Add("policy", {"gru"}, memory == MemoryKind::kGru, "policy.memory is gru", uses);
  return uses;
}

// One file serves both stages, so these are a mistake only on the command line.
std::vector<Use> UsesByStage(const RunConfig& config, const Document& document) {
  std::vector<Use> uses;
  if (!config.finetuning()) return uses;
  const std::string pretraining = "pre-training; fine-tuning has its own keys, under 'finetune'";
  const Json resolved = Json::parse(config.resolved);
  for (const auto& [name, unused] : resolved["algorithm"].items()) {
    // The name decides the policy's defaults, and `roam eval` reads the other two.
    const bool read = name == "name" || name == "alpha" || name == "count_start";
    Add("algorithm", {name.c_str()}, read, pretraining, uses);
  }
  // --epochs sets both.
  Add("", {"epochs"}, document.Assigned("finetune.iterations"), pretraining, uses);
  Add("rollout", {"trajectories", "group_size"}, false, pretraining, uses);
  Add("rollout", {"horizon"}, !Has(document.root(), "finetune.horizon"), pretraining, uses);
  Add("policy", {"prefit"}, false, "pre-training", uses);
  Add("", {"policy"}, config.finetune.init.empty(),
      "starting from scratch; a pre-trained policy brings its own settings", uses);
  return uses;
}

// In the order in which they are reported.
std::vector<Use> Unread(const Document& document, const RunConfig& config) {
  std::vector<Use> uses = UsesByStage(config, document);
  for (Use& use : UsesByChoice(config, document.root())) uses.push_back(std::move(use));
  std::erase_if(uses, [](const Use& use) { return use.read; });
  return uses;
}

// Whether the file is wrong to have the key, whatever the command line goes on to choose.
bool IsMistakeOfFile(const Document& document, const std::string& key) {
  const Json& text = document.own_text();
  if (!Has(text, key)) return false;
  const std::vector<Use> uses = UsesByChoice(ReadChoices(document.loaded()), document.loaded());
  // Release 0.1 stored every key, whether its run read it or not.
  if (text.contains("format") &&
      std::ranges::all_of(uses, [&](const Use& use) { return Has(text, use.key); })) {
    return false;
  }
  return std::ranges::any_of(uses, [&](const Use& use) { return use.key == key && !use.read; });
}

}  // namespace

absl::Status CheckUnreadKeys(const Document& document, const RunConfig& config) {
  for (const Use& use : Unread(document, config)) {
    if (!Has(document.root(), use.key)) continue;
    if (document.Assigned(use.key) || IsMistakeOfFile(document, use.key)) return use.Error();
  }
  return absl::OkStatus();
}

std::map<std::string, absl::Status> UnreadKeys(const Document& document, const RunConfig& config) {
  std::map<std::string, absl::Status> keys;
  for (const Use& use : Unread(document, config)) keys.emplace(use.key, use.Error());
  return keys;
}

Json ResolvedWithoutUnreadKeys(const RunConfig& config) {
  Json resolved = Json::parse(config.resolved);
  for (const Use& use : UsesByChoice(config, resolved)) {
    const Json::json_pointer key = Pointer(use.key);
    if (!use.read) resolved[key.parent_pointer()].erase(key.back());
  }
  return resolved;
}

}  // namespace roam
