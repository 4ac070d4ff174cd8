#include "learner/defaults/defaults.h"

#include <algorithm>

#include "core/base/config/key_error.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "learner/agents/registry.h"
#include "learner/defaults/budget.h"
#include "learner/defaults/environment_choices.h"

namespace roam {
namespace {

constexpr int64_t kUsualBatchSteps = 8000;
constexpr int kFewestEpochs = 10;  // That a small budget is cut into.
constexpr int kGroupsOfAClass = 4;

bool IsOneCmp(const EnvSpec& spec) {
  const auto drawn = [](const CmpSpec& cmp) { return cmp.weight > 0; };
  const auto ranged = [](const CmpParameter& parameter) { return parameter.range.length() > 0; };
  return std::ranges::count_if(spec.cmps, drawn) == 1 &&
         std::ranges::none_of(std::ranges::find_if(spec.cmps, drawn)->parameters, ranged);
}

int64_t WantedBatchSteps(std::optional<int64_t> budget) {
  return std::min(kUsualBatchSteps, budget.value_or(INT64_MAX) / kFewestEpochs);
}

absl::Status ChooseBatch(const EnvSpec& spec, std::optional<int64_t> budget, Choices& choices) {
  const std::string why = "a batch small enough to show progress soon";
  const RunConfig& config = choices.config();
  const bool one_cmp = IsOneCmp(spec);
  if (one_cmp || config.algorithm.alpha < 1) {
    choices.Choose("algorithm.alpha", one_cmp ? 1.0 : 0.5,
                   one_cmp ? "there is one CMP" : "the worse half of a few groups");
  }
  ROAM_RETURN_IF_ERROR(choices.Reread());
  const int groups = one_cmp && config.algorithm.alpha == 1 ? 1 : kGroupsOfAClass;
  const int horizon = config.rollout.horizon;
  const int64_t wanted = CeilDiv(WantedBatchSteps(budget) * (groups > 1 ? 2 : 1), horizon);
  const int unit =
      choices.Given("rollout.group_size") ? config.rollout.group_size : std::max(groups, 2);
  const int64_t fewest = choices.Given("rollout.group_size") ? groups : 1;
  choices.Choose("rollout.trajectories", unit * std::max(fewest, CeilDiv(wanted, unit)), why);
  ROAM_RETURN_IF_ERROR(choices.Reread());
  const int trajectories = config.rollout.trajectories;
  choices.Choose("rollout.group_size",
                 LargestDivisor(trajectories, std::max(1, trajectories / groups)), why);
  ROAM_RETURN_IF_ERROR(choices.Reread());
  const int64_t particles = int64_t{config.rollout.group_size} * horizon;
  choices.Choose("algorithm.k", std::clamp<int64_t>(particles / 20, 1, 30), why);
  return absl::OkStatus();
}

constexpr const char* kForPpo = "PPO that makes the most of each step";

// `section` is "algorithm" or "finetune". A user's simulator costs far more than these passes.
void ChoosePpo(const std::string& section, const std::string& why, Choices& choices) {
  choices.Choose(section + ".learning_rate", 2e-3, why);
  choices.Choose(section + ".schedule_epochs", "auto", why);
  choices.Choose(section + ".passes", 10, why);
  choices.Choose(section + ".minibatches", 8, why);
  choices.Choose(section + ".critic.passes", 10, why);
}

void ChoosePolicy(Choices& choices) {
  const std::string why = "a smooth policy that starts out wide";
  choices.Choose("policy.activation", "tanh", why);
  choices.Choose("policy.log_std", -0.3, why);
}

absl::Status ChooseFinetuning(std::optional<int64_t> budget, Choices& choices) {
  const RunConfig& config = choices.config();
  const auto given = [&](const char* key) { return choices.Given(absl::StrCat("finetune.", key)); };
  if (std::ranges::none_of(std::array{"kl_threshold", "cg_iterations", "damping", "max_backtracks"},
                           given)) {
    choices.Choose("finetune.optimiser", "ppo", config.finetuning() ? kForPpo : "");
  }
  ROAM_RETURN_IF_ERROR(choices.Reread());
  if (!given("reward_scale")) choices.Choose("finetune.normalise_returns", true, "");
  if (config.unread.contains("finetune.clip")) return absl::OkStatus();
  // Pre-training stores these too, for a fine-tuning that starts from its folder.
  const std::string why = config.finetuning() ? kForPpo : "";
  ChoosePpo("finetune", why, choices);
  choices.Choose("finetune.gae_lambda", 0.95, why);
  choices.Choose("finetune.critic.learning_rate", 2e-3, why);
  choices.Choose("finetune.critic.batch_size", 0, why);
  const TaskEntry* entry = config.finetune.entry();
  if (config.finetuning() && (entry == nullptr || entry->steps == kUsualFinetuningSteps)) {
    choices.Choose("finetune.steps", std::max<int64_t>(1, WantedBatchSteps(budget)), why);
  }
  return absl::OkStatus();
}

// Two shards keep two cores busy, and more actors gain little from shards of a few trajectories.
void ChooseShards(Choices& choices) {
  const RunConfig& config = choices.config();
  const int64_t trajectories = config.finetuning()
                                   ? CeilDiv(config.finetune.steps, config.finetune.horizon)
                                   : config.rollout.trajectories;
  choices.Choose("rollout.shard_size", std::min<int64_t>(CeilDiv(trajectories, 2), 25), "");
}

// Heatmaps get a twentieth of the steps of training, so that they delay it by less than a tenth.
// The comparison with noise gets a tenth, or what it takes to tell anything.
void ChooseLogging(const EnvSpec& spec, Choices& choices) {
  constexpr int64_t kMostHeatmapEpisodes = 100;
  constexpr int64_t kEnoughEpisodes = 20;
  constexpr int64_t kMostHeatmaps = 10;
  constexpr int64_t kLeastComparedSteps = 10'000;
  const RunConfig& config = choices.config();
  const int horizon = config.finetuning() ? config.finetune.horizon : config.rollout.horizon;
  const int64_t steps = config.epochs * StepsPerBatch(config);
  const int64_t each = steps / 20 / horizon / std::ssize(SpreadOfCmps(spec, 20));
  // The first shows the untrained policy, and the last comes in any case.
  const int64_t maps = std::clamp<int64_t>(each / kEnoughEpisodes, 1, kMostHeatmaps);
  choices.Choose("logging.heatmap_every", maps > 1 ? CeilDiv(config.epochs, maps - 1) : 0, "");
  choices.Choose("logging.heatmap_episodes",
                 std::clamp<int64_t>(each / maps, 1, kMostHeatmapEpisodes), "");
  const int64_t compared = std::max(steps / 30, std::min(steps, kLeastComparedSteps));
  choices.Choose("logging.noise_episodes", std::clamp<int64_t>(compared / horizon, 2, 100), "");
}

absl::Status ChooseKeys(const EnvSpec& spec, std::optional<int64_t> budget, Trial* trial,
                        Choices& choices) {
  const RunConfig& config = choices.config();
  const bool adapts = RecipeOf(config).defaults.adapts;
  ROAM_RETURN_IF_ERROR(ChooseForEnvironment(spec, adapts, trial, choices));
  ROAM_RETURN_IF_ERROR(choices.Reread());
  if (adapts && config.finetune.init.empty()) ChoosePolicy(choices);
  if (adapts && !config.finetuning()) {
    ROAM_RETURN_IF_ERROR(ChooseBatch(spec, budget, choices));
    if (!config.unread.contains("algorithm.clip")) ChoosePpo("algorithm", kForPpo, choices);
  }
  ROAM_RETURN_IF_ERROR(ChooseFinetuning(budget, choices));
  ROAM_RETURN_IF_ERROR(choices.Reread());
  ChooseShards(choices);
  return choices.Reread();
}

}  // namespace

absl::StatusOr<SettledConfig> ChooseDefaults(Document document, const DefaultsJob& job) {
  const RunConfig* stored = job.folder.fixed();
  if (stored != nullptr && !document.Has("choose_defaults")) {
    document.Fill("choose_defaults", stored->choose_defaults);
  }
  ROAM_ASSIGN_OR_RETURN(RunConfig plain, ReadRunConfigWithUnreadKeys(document));
  ROAM_ASSIGN_OR_RETURN(const std::optional<int64_t> budget, StepBudget(document, plain));
  Choices choices(document, std::move(plain), stored);
  const RunConfig& config = choices.config();

  std::optional<Trial> trial;
  if (job.source != nullptr) {
    trial.emplace(job.spec, *job.source, job.pool, budget.value_or(INT64_MAX) / 5, job.stop);
  }
  if (config.choose_defaults) {
    ROAM_RETURN_IF_ERROR(ChooseKeys(job.spec, budget, trial ? &*trial : nullptr, choices));
  }
  const int64_t trial_steps = trial ? trial->steps() : 0;
  if (budget) {
    const Checkpoint* last = job.folder.Newest();
    const int epochs = last != nullptr ? EpochsWithin(*budget, config, last->epoch, last->env_steps)
                                       : EpochsWithin(*budget, config, 0, trial_steps);
    if (epochs == 0 && *budget > 0 && trial) {
      return KeyError(
          "steps",
          absl::StrCat("expected enough for one epoch of ", StepsPerBatch(config), " steps",
                       trial_steps > 0 ? absl::StrCat(", after a trial of ", trial_steps) : "",
                       ", got ", *budget));
    }
    choices.Set(EpochsKey(config), epochs, absl::StrCat("a budget of ", Counted(*budget, "step")));
  }
  document.Fill("steps", nullptr);
  ROAM_RETURN_IF_ERROR(choices.Reread());
  if (config.choose_defaults) {
    ChooseLogging(job.spec, choices);
    ROAM_RETURN_IF_ERROR(choices.Reread());
  }
  return SettledConfig{.config = config, .choices = choices.Lines(), .trial_steps = trial_steps};
}

}  // namespace roam
