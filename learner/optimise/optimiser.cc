#include "learner/optimise/optimiser.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/policy/policy_file.h"
#include "core/base/status.h"
#include "core/base/system/stopwatch.h"
#include "learner/optimise/advantages.h"
#include "learner/update/saved_state.h"

namespace roam {
namespace {

// Of TRPO's bound on the KL. In terms of distance, it leaves the step at least half of the region.
constexpr double kNormalisersShare = 0.25;
constexpr int kMostNormaliserHalvings = 30;

// The share of the learning rates that is left. Beyond its end, a schedule keeps its last value.
double Remaining(int schedule_epochs, int epoch) {
  return schedule_epochs == 0 ? 1 : std::max(schedule_epochs - epoch + 1.0, 1.0) / schedule_epochs;
}

absl::Status CheckFinite(const LearnerState& state, const char* name) {
  if (!FirstNonFinite(state.policy.parameters) && !FirstNonFinite(state.adam.square)) {
    return absl::OkStatus();
  }
  return absl::InternalError(absl::StrCat("the ", name,
                                          "'s gradient is not finite; scale the observations or "
                                          "rewards down, or lower the learning rate"));
}

}  // namespace

void ActorCritic::Save(TensorFile& file) const {
  PutLearnerState(actor, "", file);
  LearnerState bare = critic;  // Its normaliser is the policy's.
  bare.policy.architecture.normalised = false;
  PutLearnerState(bare, "critic.", file);
  moments.Save(file);
}

Optimiser::Optimiser(OptimiserConfig config, EnvSpec spec, CriticContext context, Compute compute)
    : config_(std::move(config)),
      spec_(std::move(spec)),
      context_(std::move(context)),
      compute_(compute) {}

ActorCritic Optimiser::Start(PolicyWeights policy, uint64_t seed) const {
  ActorCritic state;
  state.critic.policy =
      InitialCritic(CriticArchitecture(policy.architecture, config_.critic, context_.width()),
                    StreamSeed(seed, Purpose::kCritic));
  state.critic.adam = Adam(std::ssize(state.critic.policy.parameters));
  state.actor.adam = Adam(std::ssize(policy.parameters));
  state.moments.normaliser = policy.normaliser;
  state.actor.policy = std::move(policy);
  return state;
}

absl::StatusOr<ActorCritic> Optimiser::Restore(const TensorFile& saved) const {
  ROAM_ASSIGN_OR_RETURN(const PolicyWeights policy, GetPolicy("policy.", saved));
  ROAM_RETURN_IF_ERROR(policy.architecture.CheckFit(spec_.observation, spec_.action));
  ActorCritic state;
  ROAM_ASSIGN_OR_RETURN(state.actor, GetLearnerState(policy.architecture, "", saved));
  ROAM_ASSIGN_OR_RETURN(
      state.critic,
      GetLearnerState(CriticArchitecture(policy.architecture, config_.critic, context_.width()),
                      "critic.", saved));
  ROAM_ASSIGN_OR_RETURN(state.moments, ObservationMoments::Restore(saved, policy));
  state.actor.policy = policy;
  return state;
}

// PPO's critic learns the λ-return, and TRPO's the plain discounted one, as in the thesis.
Optimiser::Judgement Optimiser::Judge(const Lesson& lesson, const Experience& experience,
                                      const Floats& values) const {
  const int64_t steps = experience.steps();
  Judgement judgement{.advantages = Floats(steps), .targets = Floats(steps)};
  for (size_t i = 0; i < lesson.stretches.size(); ++i) {
    const Stretch& stretch = lesson.stretches[i];
    const auto part = [&](auto& all) { return Rows(all, 1, experience.firsts[i], stretch.steps); };
    const auto estimate = [&](double lambda, Floats& into) {
      EstimateAdvantages(part(experience.rewards), part(values),
                         stretch.final() ? 0 : values[steps + i], config_.discount, lambda,
                         part(into));
    };
    estimate(config_.gae_lambda, judgement.advantages);
    estimate(config_.kind == OptimiserKind::kPpo ? config_.gae_lambda : 1, judgement.targets);
  }
  for (int64_t row = 0; row < steps; ++row) {
    const double error = judgement.targets[row];
    judgement.critic_error += error * error / static_cast<double>(steps);
    judgement.targets[row] += values[row];
  }
  Standardise(experience.teaching_rows, judgement.advantages);
  return judgement;
}

absl::StatusOr<PolicyStep> Optimiser::StepPolicy(const Lesson& lesson, const Floats& advantages,
                                                 double learning_rate, Rng& rng,
                                                 Experience& experience, ActorCritic& state,
                                                 const std::stop_token& stop) const {
  PolicyWeights& policy = state.actor.policy;
  Runner runner(policy.architecture, experience.policy_inputs, compute_);
  const Surrogate surrogate{.runner = runner,
                            .rows = experience.teaching_rows,
                            .actions = experience.actions,
                            .advantages = advantages};
  ROAM_ASSIGN_OR_RETURN(const Distributions sampler, Distributions::Of(policy, surrogate));
  const auto kl_with = [&](const Floats& normaliser) -> absl::StatusOr<double> {
    if (normaliser != policy.normaliser) {
      policy.normaliser = normaliser;
      ROAM_RETURN_IF_ERROR(EncodeForPolicy(lesson, policy, *compute_.pool, experience));
    }
    ROAM_ASSIGN_OR_RETURN(const Distributions now, Distributions::Of(policy, surrogate));
    return sampler.MeanDivergence(now, surrogate.rows);
  };
  const Floats& wanted = state.moments.normaliser;
  if (config_.kind == OptimiserKind::kPpo) {
    ROAM_ASSIGN_OR_RETURN(PolicyStep step, PpoStep(surrogate, sampler, config_, learning_rate, rng,
                                                   state.actor, stop));
    ROAM_ASSIGN_OR_RETURN(step.kl, kl_with(wanted));
    return step;
  }

  // The normaliser moves first, or TRPO's step would leave it no room. The last try is no move.
  const Floats old = policy.normaliser;
  for (int halvings = 0; old != wanted && halvings <= kMostNormaliserHalvings; ++halvings) {
    if (stop.stop_requested()) return Interrupted();
    const double fraction = halvings < kMostNormaliserHalvings ? std::ldexp(1, -halvings) : 0;
    ROAM_ASSIGN_OR_RETURN(const double kl, kl_with(BlendNormalisers(old, wanted, fraction)));
    if (kl <= kNormalisersShare * config_.kl_threshold) break;
  }
  return TrpoStep(surrogate, sampler, config_, policy, stop);
}

absl::StatusOr<Improvement> Optimiser::Improve(const Lesson& lesson, int epoch, ActorCritic& state,
                                               const std::stop_token& stop) const {
  Stopwatch stopwatch;
  PolicyWeights& policy = state.actor.policy;
  PolicyWeights& critic = state.critic.policy;
  critic.normaliser = policy.normaliser;
  ROAM_ASSIGN_OR_RETURN(Experience experience,
                        GatherExperience(lesson, spec_, policy, critic, context_, *compute_.pool));
  Runner critic_runner(critic.architecture, experience.critic_inputs, compute_);
  ROAM_ASSIGN_OR_RETURN(
      const Floats values,
      critic_runner.Outputs(critic.parameters, FirstRows(experience.critic_inputs.steps())));
  const Judgement judgement = Judge(lesson, experience, values);
  Improvement result{.step = {},
                     .critic_error = judgement.critic_error,
                     .phases = {{"advantages", stopwatch.Lap()}}};

  Rng rng(lesson.plan.Seed(Purpose::kShuffle, 0));
  const double remaining = Remaining(config_.schedule_epochs, epoch);
  if (lesson.updates_normaliser) state.moments.Add(lesson.batch, lesson.stretches, epoch);
  ROAM_ASSIGN_OR_RETURN(
      result.step, StepPolicy(lesson, judgement.advantages, remaining * config_.learning_rate, rng,
                              experience, state, stop));
  result.phases["policy"] = stopwatch.Lap();

  const int batch_size = config_.critic.batch_size;
  ROAM_RETURN_IF_ERROR(FitCritic(
      {.targets = judgement.targets,
       .passes = config_.critic.passes,
       .batch_size = batch_size > 0 ? batch_size : experience.steps() / config_.minibatches,
       .learning_rate = remaining * config_.critic.learning_rate},
      critic_runner, rng, state.critic, stop));
  result.phases["critic"] = stopwatch.Lap();
  ROAM_RETURN_IF_ERROR(CheckFinite(state.critic, "critic"));
  ROAM_RETURN_IF_ERROR(CheckFinite(state.actor, "policy"));
  return result;
}

}  // namespace roam
