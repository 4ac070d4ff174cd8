#include "learner/meta/meta_agent.h"

#include <numeric>
#include <utility>

#include "core/base/config/key_error.h"
#include "core/base/policy/policy_file.h"
#include "learner/agents/prefit.h"

namespace roam {

MetaAgent::Options MetaAgent::Options::Read(Settings algorithm) {
  ReadAlphaOfOne(algorithm, "maml");
  Settings settings = algorithm.Section("maml");
  return {.tasks_per_epoch = settings.Integer("tasks_per_epoch", 20, Between(1, 1000)),
          .discount = settings.Number("discount", 0.99, Between(0, 1)),
          .meta = {.step_size = settings.Number("step_size", 0.1, Positive()),
                   .kl_threshold = settings.Number("kl_threshold", 0.01, Positive()),
                   .cg_iterations = settings.Integer("cg_iterations", 10, AtLeast(1)),
                   .damping = settings.Number("damping", 1e-5, Positive()),
                   .max_backtracks = settings.Integer("max_backtracks", 15, Between(0, 100))}};
}

absl::Status MetaAgent::Options::Check(const Setup& setup, RamEstimate& ram) const {
  if (setup.config.policy.normalise) {
    return KeyError("policy.normalise", "expected false with MAML");
  }
  const PolicyArchitecture policy = setup.architecture();
  if (policy.recurrent()) {
    return KeyError("policy.memory", "expected none, window or traces with MAML");
  }
  const auto steps = static_cast<double>(setup.config.StepsPerBatch());
  ram.AddPretraining(setup, steps, /*next_observations=*/true);
  const int64_t floats = 2 * policy.InputWidth() + 3 * policy.ActivationsPerStep();
  ram.Add("algorithm.maml.tasks_per_epoch", "the tasks' steps and their activations",
          sizeof(float) * steps * tasks_per_epoch * static_cast<double>(floats));
  return absl::OkStatus();
}

MetaAgent::MetaAgent(Setup setup, const Options& options, const RewardRecipe& reward)
    : Agent(std::move(setup)),
      options_(options),
      unconstrained_(reward.make(this->setup())),
      reward_(this->setup(), *unconstrained_) {}

absl::Status MetaAgent::Initialise(const std::stop_token& stop) {
  ROAM_ASSIGN_OR_RETURN(policy_, PrefittedPolicy(setup(), setup().config.seed, stop));
  return absl::OkStatus();
}

TensorFile MetaAgent::Save() const {
  TensorFile file;
  PutPolicy(policy_, "meta.", file);
  reward_.Save(file);
  return file;
}

absl::Status MetaAgent::Restore(const TensorFile& saved) {
  ROAM_ASSIGN_OR_RETURN(policy_, GetPolicy("meta.", saved));
  ROAM_RETURN_IF_ERROR(
      policy_.architecture.CheckFit(setup().spec.observation, setup().spec.action));
  return reward_.Restore(saved);
}

absl::StatusOr<TaskSteps> MetaAgent::Play(const DrawnTask& task, RolloutPlan plan,
                                          const PolicyWeights& policy, Tally& tally,
                                          const std::stop_token& stop) const {
  if (stop.stop_requested()) return Interrupted();
  plan.next_observations = true;
  task.apply(plan);
  const Stopwatch stopwatch;
  ROAM_ASSIGN_OR_RETURN(Trajectories steps, Collect(plan, policy, stop));
  tally.seconds += stopwatch.Seconds();
  const Batch batch = task.make_batch(plan, std::move(steps));
  for (const Segment& episode : batch.segments) {
    const auto rewards = Rows(batch.steps.rewards, 1, episode.first_row, episode.steps);
    tally.reward = std::accumulate(rewards.begin(), rewards.end(), tally.reward);
    tally.steps += episode.steps;
    ++tally.episodes;
  }
  ROAM_ASSIGN_OR_RETURN(const Decisions decisions,
                        Decisions::Of(batch, reward_, policy.architecture.hold, options_.discount));
  return TaskSteps::Of(decisions, policy, options_.discount, setup().compute);
}

absl::Status MetaAgent::Update(const RolloutPlan& plan, Trajectories steps, UpdateReport& report,
                               const std::stop_token& stop) {
  ROAM_ASSIGN_OR_RETURN(const Batch batch, MeasureBatch(setup(), plan, std::move(steps), report));
  const Stopwatch stopwatch;
  const Model model(policy_, setup().compute);
  Rng rng(plan.Seed(Purpose::kMember, 0));
  std::vector<MetaTask> tasks(options_.tasks_per_epoch);
  Tally before;
  Tally after;
  for (MetaTask& task : tasks) {
    const DrawnTask drawn = DrawTask(rng);
    RolloutPlan own = plan;
    own.seed = rng.Bits();
    ROAM_ASSIGN_OR_RETURN(task.before, Play(drawn, own, policy_, before, stop));
    ROAM_ASSIGN_OR_RETURN(const Tensor parameters,
                          Adapt(model, task.before, options_.meta.step_size));
    PolicyWeights adapted = policy_;
    adapted.parameters = Download<Floats>(parameters);
    if (FirstNonFinite(adapted.parameters)) {
      return absl::InternalError("an adapted policy is not finite; lower algorithm.maml.step_size");
    }
    own.seed = rng.Bits();
    ROAM_ASSIGN_OR_RETURN(task.after, Play(drawn, own, adapted, after, stop));
  }
  ROAM_ASSIGN_OR_RETURN(
      const MetaObjective objective,
      MetaObjective::Around(policy_, tasks, options_.meta.step_size, setup().compute));
  ROAM_ASSIGN_OR_RETURN(const MetaStep step, TakeMetaStep(objective, options_.meta, stop));
  policy_.parameters = Download<Floats>(step.parameters);
  reward_.LearnPrice(batch, report);

  report.steps += before.steps + after.steps;
  report.phases["rollout"] = before.seconds + after.seconds;
  report.phases["policy"] = stopwatch.Seconds() - report.phases["rollout"];
  ReportReturns(before.reward / static_cast<double>(before.episodes),
                after.reward / static_cast<double>(after.episodes), report);
  report.Set("kl", step.kl);
  report.Set("accepted_steps", int64_t{step.rejected <= options_.meta.max_backtracks ? 1 : 0});
  report.Set("rejected_steps", int64_t{step.rejected});
  return absl::OkStatus();
}

}  // namespace roam
