#include "learner/defaults/budget.h"

#include <algorithm>
#include <limits>

#include "core/base/config/key_error.h"
#include "learner/agents/registry.h"

namespace roam {

std::string EpochsKey(const RunConfig& config) {
  return config.finetuning() ? "finetune.iterations" : "epochs";
}

absl::StatusOr<std::optional<int64_t>> StepBudget(const Document& document,
                                                  const RunConfig& config) {
  constexpr int64_t kUsualBudget = 500'000;
  const std::string epochs = EpochsKey(config);
  if (!config.steps) {
    const bool open = config.choose_defaults && !config.finetuning() && !document.Has(epochs);
    return open && RecipeOf(config).defaults.adapts ? std::optional(kUsualBudget) : std::nullopt;
  }
  if (!document.Has(epochs)) return config.steps;
  const auto rank = [&](const std::string& key) {
    return document.Assigned(key) ? 2
                                  : static_cast<int>(document.own_text().contains(PointerTo(key)));
  };
  // In one file, `finetune.iterations` leaves `steps` to pre-training.
  if (rank("steps") == rank(epochs) && (rank(epochs) == 2 || !config.finetuning())) {
    return KeyError("steps", absl::StrCat("expected either this or ", epochs, ", not both"));
  }
  return rank("steps") > rank(epochs) ? config.steps : std::nullopt;
}

int64_t WantedBatchSteps(std::optional<int64_t> budget, const RunConfig& config) {
  constexpr int64_t kUsualBatchSteps = 8000;
  constexpr int kFewestEpochs = 10;  // That a small budget is cut into.
  // A replay needs no large batches, and gains from acting on what it has learned.
  constexpr int64_t kOffPolicyBatchSteps = 1000;
  constexpr int kOffPolicyEpochs = 200;
  const int64_t steps = budget.value_or(0);
  const int64_t usual =
      !config.off_policy ? kUsualBatchSteps
      : config.finetuning()
          ? kOffPolicyBatchSteps
          : std::clamp(steps / kOffPolicyEpochs, kOffPolicyBatchSteps / 2, kUsualBatchSteps);
  // A run without steps may be extended, or learns from data.
  return steps > 0 ? std::min(usual, steps / kFewestEpochs) : usual;
}

absl::Status TooSmall(int64_t budget, const RunConfig& config, int64_t trial_steps) {
  const AgentRecipe recipe = RecipeOf(config);
  const int batches = recipe.batches_in ? std::max(1, recipe.batches_in(config, 1)) : 1;
  return KeyError(
      "steps",
      absl::StrCat(
          "expected enough for one epoch of ", batches * config.StepsPerBatch(), " steps",
          trial_steps > 0 ? absl::StrCat(", after a trial of ", trial_steps) : "", ", got ", budget,
          "; for ", config.finetuning() ? "fine-tuning" : config.algorithm.name, ", that is ",
          batches > 1 ? absl::StrCat(batches, " x ") : "",
          config.finetuning() ? "finetune.steps" : "rollout.trajectories x rollout.horizon"));
}

int EpochsWithin(int64_t budget, const RunConfig& config, int epochs_done, int64_t steps_done) {
  constexpr int kMostEpochs = 100'000'000;
  const AgentRecipe recipe = RecipeOf(config);
  int64_t batches = (budget - steps_done) / config.StepsPerBatch();
  if (!recipe.batches_in) {
    return static_cast<int>(std::clamp<int64_t>(epochs_done + batches, epochs_done, kMostEpochs));
  }
  while (epochs_done < kMostEpochs && (batches -= recipe.batches_in(config, epochs_done + 1)) >= 0)
    ++epochs_done;
  return epochs_done;
}

}  // namespace roam
