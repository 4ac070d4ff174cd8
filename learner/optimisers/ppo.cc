#include "learner/optimisers/ppo.h"

#include <utility>

namespace roam {

absl::StatusOr<PolicySteps> PpoSteps(const PpoOptions& options, Model& policy,
                                     const Experience& experience, Rng& rng,
                                     const std::stop_token& stop) {
  const Tensor old_log_probs = experience.old_policy->LogProb(experience.actions);
  const Loss loss = [&](const Piece& piece) -> LossValue {
    const auto actions = piece.Actions();
    const Tensor log_ratio =
        actions->LogProb(piece.Of(experience.actions)) - piece.Of(old_log_probs);
    const Tensor ratio = log_ratio.exp();
    const Tensor advantage = piece.Of(experience.advantages);
    const Tensor clipped = ratio.clamp(1 - options.clip, 1 + options.clip);
    Tensor objective = (ratio * advantage).minimum(clipped * advantage);
    if (options.entropy_bonus > 0)
      objective = objective + options.entropy_bonus * actions->Entropy();
    // The mean of r - 1 - ln r is the KL, and no term of it is negative.
    return {.loss = -objective.mean(),
            .statistic = (ratio.detach() - log_ratio.detach()).mean() - 1};
  };

  const NetworkInputs& inputs = experience.inputs;
  PolicySteps steps;
  for (int pass = 0; pass < options.passes; ++pass) {
    const RowIds order = inputs.Shuffled(FirstRows(inputs.size()), rng);
    // The device itself refuses every step from the first that is too far, so a pass never waits.
    const Tensor refused = policy.parameters().new_zeros({});
    for (const RowSpan rows : inputs.Cut(order, options.minibatches)) {
      if (stop.stop_requested()) return Interrupted();
      ROAM_ASSIGN_OR_RETURN(const LossGradient found, policy.Gradient(inputs, rows, loss));
      if (options.target_kl > 0)
        refused.add_(refused.logical_or(found.statistic > options.target_kl));
      policy.Step(found.gradient, options.learning_rate, options.max_grad_norm,
                  /*skip=*/refused.clamp_max(1));
      ++steps.accepted;
      // On the CPU, looking costs nothing.
      if (policy.compute().kernels && refused.item<float>() > 0) break;
    }
    if (const auto count = refused.item<int64_t>(); count > 0) {
      policy.adam().steps -= count;
      steps.accepted -= count;
      break;
    }
  }
  return steps;
}

OptimiserRecipe ReadPpo(Settings settings, const OptimiserDefaults& usual) {
  const PpoOptions ppo{
      .learning_rate = settings.Number("learning_rate", usual.learning_rate, Positive()),
      .clip = settings.Number("clip", 0.2, Positive()),
      .passes = settings.Integer("passes", usual.passes, AtLeast(1)),
      .minibatches = settings.Integer("minibatches", 20, AtLeast(1)),
      .entropy_bonus = settings.Number("entropy_bonus", 0, AtLeast(0)),
      .max_grad_norm = settings.Number("max_grad_norm", 0.5, AtLeast(0)),
      .target_kl = settings.Number("target_kl", 0.1, AtLeast(0))};
  ActorCriticOptions options = ActorCriticOptions::Read(settings, usual);
  CriticOptions& critic = options.critic;
  // Whoever gives a scale wants it used. The stored configs of release 0.1 only list one, as they
  // list every key, such as these two that no agent reads both of.
  const bool changed = critic.reward_scale != usual.reward_scale;
  const bool only_listed = !changed && settings.Has("max_steps") && settings.Has("bandwidth");
  critic.normalises_returns =
      settings.Flag("normalise_returns", !settings.Has("reward_scale") || only_listed);
  if (critic.normalises_returns && changed) {
    settings.Reject("reward_scale", "has no effect unless normalise_returns is false");
  }
  critic.target_lambda = critic.gae_lambda;
  critic.fit.max_grad_norm = ppo.max_grad_norm;
  options.minibatches = ppo.minibatches;
  options.improve = [ppo](Model& policy, const Experience& experience, double lr_factor, Rng& rng,
                          const std::stop_token& stop) {
    PpoOptions now = ppo;
    now.learning_rate *= lr_factor;
    return PpoSteps(now, policy, experience, rng, stop);
  };
  return ActorCriticRecipe("PPO", std::move(options));
}

}  // namespace roam
