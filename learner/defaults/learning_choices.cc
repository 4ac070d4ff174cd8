#include "learner/defaults/learning_choices.h"

#include <algorithm>
#include <cmath>

#include "core/base/status.h"
#include "learner/defaults/budget.h"

namespace roam {
namespace {

constexpr const char* kForProgress = "a batch small enough to show progress soon";
constexpr const char* kForPpo = "PPO that makes the most of each step";

// Whether entropy is measured on a line or in a plane.
bool IsPlanar(const EnvSpec& spec, const AlgorithmConfig& algorithm) {
  if (algorithm.estimator.value_or(spec.evaluation.estimator) != Estimator::kKnn) return false;
  const std::vector<int> named = spec.FindFeatures(algorithm.features).value_or(std::vector<int>());
  return (named.empty() ? spec.evaluation.features : named).size() <= 2;
}

// That a batch needs to tell the worse CMPs from the better. Neighbouring bins of a range are
// alike, so it can afford fewer and larger ones, whose episodes learn to divide the ground between
// them.
int GroupsWanted(const EnvSpec& spec) {
  int drawn = 0;
  int ranged = 0;
  for (const CmpSpec& cmp : spec.cmps) {
    const auto varies = [](const CmpParameter& parameter) { return parameter.range.length() > 0; };
    drawn += cmp.weight > 0 ? 1 : 0;
    ranged += cmp.weight > 0 && std::ranges::any_of(cmp.parameters, varies) ? 1 : 0;
  }
  if (ranged == drawn) return 2;
  return drawn == 1 ? 1 : 4;
}

// Then a group's entropy would be high even if nothing ever moved.
absl::StatusOr<bool> StartsAreScattered(const EnvSpec& spec, const RunConfig& config,
                                        Trial* trial) {
  constexpr double kScattered = 1.0 / 3;
  const absl::StatusOr<EntropyMeasure> measure = MeasureOf(config, spec);
  if (trial == nullptr || !measure.ok()) return false;
  ROAM_ASSIGN_OR_RETURN(const double spread, trial->StartSpread(*measure));
  return spread > kScattered;
}

absl::Status ChooseBatch(const EnvSpec& spec, std::optional<int64_t> budget, Trial* trial,
                         Choices& choices) {
  const RunConfig& config = choices.config();
  int groups = GroupsWanted(spec);
  if (groups == 1) {
    choices.Choose("algorithm.alpha", 1.0, "there is one CMP");
  } else if (config.algorithm.alpha < 1) {
    choices.Choose("algorithm.alpha", 0.5, "the worse half of a few groups");
  }
  ROAM_RETURN_IF_ERROR(choices.Reread());
  // A tail of less than one group would not be the α that was asked for.
  constexpr double kMostGroups = 20;
  groups = std::max(groups,
                    static_cast<int>(std::min(std::ceil(1 / config.algorithm.alpha), kMostGroups)));
  const int horizon = config.rollout.horizon;
  const int64_t wanted = CeilDiv(WantedBatchSteps(budget, config) * std::min(groups, 2), horizon);
  const bool sized = choices.Given("rollout.group_size");
  const int unit = sized ? config.rollout.group_size : std::max(groups, 2);
  choices.Choose("rollout.trajectories",
                 unit * std::max<int64_t>(sized ? groups : 1, CeilDiv(wanted, unit)), kForProgress);
  ROAM_RETURN_IF_ERROR(choices.Reread());
  const int trajectories = config.rollout.trajectories;
  if (choices.Open("rollout.group_size")) {
    ROAM_ASSIGN_OR_RETURN(const bool scattered, StartsAreScattered(spec, config, trial));
    if (scattered) {
      choices.Choose("rollout.group_size", 1,
                     "episodes start all over, so each must cover the ground by itself");
    }
  }
  choices.Choose("rollout.group_size",
                 LargestDivisor(trajectories, std::max(1, trajectories / groups)), kForProgress);
  ROAM_RETURN_IF_ERROR(choices.Reread());
  const int64_t share = int64_t{config.rollout.group_size} * horizon / 20;
  if (IsPlanar(spec, config.algorithm) && config.rollout.group_size > 1) {
    choices.Choose("algorithm.k", std::clamp<int64_t>(share, 1, 400),
                   "in a plane, so many neighbours reach into other episodes");
  }
  choices.Choose("algorithm.k", std::clamp<int64_t>(share, 1, 30), kForProgress);
  return absl::OkStatus();
}

// `section` is "algorithm" or "finetune". A user's simulator costs far more than these passes.
void ChoosePpo(const std::string& section, double rate, const std::string& why, Choices& choices) {
  choices.Choose(section + ".learning_rate", rate, why);
  choices.Choose(section + ".schedule_epochs", "auto", why);
  choices.Choose(section + ".passes", 10, why);
  choices.Choose(section + ".minibatches", 8, why);
  choices.Choose(section + ".critic.passes", 10, why);
}

// Noise topples a body with many joints, its state is all there is to know, and a turn pays late.
absl::Status ChooseForGait(Trial* trial, Choices& choices) {
  if (trial != nullptr && choices.Open("policy.log_std")) {
    ROAM_ASSIGN_OR_RETURN(const bool fatal, trial->NoiseIsFatal());
    if (fatal) choices.Choose("policy.log_std", -1.7, "noise soon ends this body's episodes");
  }
  const std::string why = "many joints move in a plane, so there is a gait to learn";
  choices.Choose("policy.log_std", -0.7, why);
  if (!choices.Given("policy.traces")) choices.Choose("policy.memory", "none", why);
  if (choices.config().finetuning()) return absl::OkStatus();
  choices.Choose("algorithm.discount", 0.99, why);
  choices.Choose("algorithm.gae_lambda", 0.95, why);
  return absl::OkStatus();
}

absl::Status ChooseForReplay(const EnvSpec& spec, std::optional<int64_t> budget, Trial* trial,
                             Choices& choices) {
  const RunConfig& config = choices.config();
  if (const int octaves = UsualOctaves(spec.observation); octaves > 0 && config.policy.normalise) {
    const std::string why = "a few bounded inputs are a place, in which details matter";
    choices.Choose("policy.octaves", octaves, why);
    // A task goes by the config of the run that it starts from.
    choices.Choose("finetune.sac.hidden", {128, 128}, config.finetuning() ? why : "");
    if (!config.finetuning()) {
      choices.Choose("algorithm.sac.hidden", {128, 128}, why);
      choices.Choose("algorithm.sac.updates_per_step", 0.4, why);
    }
  }
  return config.finetuning() ? absl::OkStatus() : ChooseBatch(spec, budget, trial, choices);
}

}  // namespace

absl::Status ChooseLearning(const EnvSpec& spec, std::optional<int64_t> budget, Trial* trial,
                            Choices& choices) {
  constexpr int kManyJoints = 4;
  if (trial != nullptr && !trial->fitted()) trial = nullptr;
  const RunConfig& config = choices.config();
  if (!config.finetune.init.empty()) return absl::OkStatus();
  if (config.off_policy) return ChooseForReplay(spec, budget, trial, choices);
  const bool gait = spec.action.continuous() && spec.action.width() >= kManyJoints &&
                    IsPlanar(spec, config.algorithm);
  if (gait) ROAM_RETURN_IF_ERROR(ChooseForGait(trial, choices));
  const std::string smooth = "a smooth policy that starts out wide";
  choices.Choose("policy.activation", "tanh", smooth);
  choices.Choose("policy.log_std", -0.3, smooth);
  if (config.finetuning()) return absl::OkStatus();

  ROAM_RETURN_IF_ERROR(ChooseBatch(spec, budget, trial, choices));
  if (config.unread.contains("algorithm.clip")) return absl::OkStatus();
  ChoosePpo("algorithm", 2e-3, kForPpo, choices);
  if (config.policy.hold > 1 && spec.action.width() < kManyJoints) {
    choices.Choose("algorithm.entropy_bonus", 0.02,
                   "few decisions an episode would soon settle on one route");
  }
  return absl::OkStatus();
}

void ChooseFinetuning(std::optional<int64_t> budget, Choices& choices) {
  const RunConfig& config = choices.config();
  const auto said = [&](const char* why) { return config.finetuning() ? why : ""; };
  if (!choices.Given("finetune.reward_scale"))
    choices.Choose("finetune.normalise_returns", true, "");
  const TaskEntry* entry = config.finetune.entry();
  if (config.finetuning() && (entry == nullptr || entry->steps == kUsualFinetuningSteps)) {
    choices.Choose("finetune.steps", std::max<int64_t>(1, WantedBatchSteps(budget, config)),
                   kForProgress);
  }
  if (config.unread.contains("finetune.clip")) return;
  choices.Choose("finetune.replay_successes", true, said("in case rewards are rare"));
  ChoosePpo("finetune", 1e-3, said(kForPpo), choices);
  choices.Choose("finetune.gae_lambda", 0.9, said(kForPpo));
  choices.Choose("finetune.critic.learning_rate", 2e-3, said(kForPpo));
  choices.Choose("finetune.critic.batch_size", 0, said(kForPpo));
}

}  // namespace roam
