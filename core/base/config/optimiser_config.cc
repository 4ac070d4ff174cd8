#include "core/base/config/optimiser_config.h"

#include "absl/strings/str_cat.h"
#include "core/base/config/settings.h"
#include "core/base/policy/architecture.h"

namespace roam {

std::vector<int> ReadHidden(Settings settings, const std::vector<int>& usual) {
  std::vector<int> hidden = settings.Integers("hidden", usual, Between(1, kMaxLayerWidth));
  if (hidden.size() > kMaxLayers) {
    settings.Reject("hidden", absl::StrCat("expected at most ", kMaxLayers, " layers"));
  }
  return hidden;
}

OptimiserConfig ReadOptimiser(Settings settings, const OptimiserDefaults& usual) {
  const bool trpo =
      settings.Choice("optimiser", usual.kind == OptimiserKind::kTrpo ? "trpo" : "ppo",
                      {"ppo", "trpo"}) == "trpo";
  OptimiserConfig config;
  config.kind = trpo ? OptimiserKind::kTrpo : OptimiserKind::kPpo;
  config.discount = settings.Number("discount", usual.discount, Between(0, 1));
  config.gae_lambda = settings.Number("gae_lambda", usual.gae_lambda, Between(0, 1));
  config.learning_rate = settings.Number("learning_rate", usual.learning_rate, Positive());
  config.schedule_epochs = settings.Integer("schedule_epochs", 0, AtLeast(0));
  config.clip = settings.Number("clip", 0.2, Positive());
  config.passes = settings.Integer("passes", usual.passes, AtLeast(1));
  config.minibatches = settings.Integer("minibatches", 20, AtLeast(1));
  config.entropy_bonus = settings.Number("entropy_bonus", 0, AtLeast(0));
  config.kl_threshold = settings.Number("kl_threshold", usual.kl_threshold, Positive());
  config.max_backtracks = settings.Integer("max_backtracks", 9, Between(0, 100));
  config.cg_iterations = settings.Integer("cg_iterations", 10, AtLeast(1));
  config.damping = settings.Number("damping", 0.1, Positive());

  // By who reads them, not by `optimiser`: a stored config must not change what switching it does.
  const bool thesis = usual.kind == OptimiserKind::kTrpo;
  Settings critic = settings.Section("critic");
  config.critic = {.hidden = ReadHidden(critic, {64, 64}),
                   .learning_rate = critic.Number("learning_rate",
                                                  thesis ? 1e-2 : config.learning_rate, Positive()),
                   .passes = critic.Integer("passes", thesis ? 5 : 1, AtLeast(1)),
                   .batch_size = critic.Integer("batch_size", thesis ? 64 : 0, AtLeast(0))};
  return config;
}

}  // namespace roam
