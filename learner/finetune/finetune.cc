#include "learner/finetune/finetune.h"

#include <algorithm>
#include <utility>

#include "core/base/config/key_error.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"
#include "learner/algorithms/choices.h"
#include "learner/algorithms/memory.h"
#include "learner/optimise/optimiser.h"
#include "learner/run/fixed_settings.h"
#include "learner/run/run_folder.h"

namespace roam {
namespace {

absl::StatusOr<PolicyWeights> PretrainedPolicy(const std::string& folder, const EnvSpec& spec) {
  ROAM_RETURN_IF_ERROR(ReadRun(folder).status());
  ROAM_ASSIGN_OR_RETURN(PolicyWeights policy, ReadPolicy(folder));
  if (policy.mixture()) {
    return BadInput(folder, " holds a mixture of ", policy.shares.size(),
                    " policies; expected a single one");
  }
  ROAM_RETURN_IF_ERROR(
      InContext(folder, policy.architecture.CheckFit(spec.observation, spec.action)));
  return policy;
}

class Finetune final : public Algorithm {
 public:
  Finetune(RunConfig config, const EnvSpec& spec, Task task, Compute compute)
      : config_(std::move(config)),
        spec_(spec),
        task_(std::move(task)),
        optimiser_(
            config_.finetune.optimiser, spec,
            CriticContext(spec, task_.cmps.empty() ? SpreadOfCmps(spec, kMaxCmps) : task_.cmps,
                          /*with_time=*/false),
            compute) {}

  absl::Status Initialise(const std::stop_token& /*stop*/) override {
    ROAM_ASSIGN_OR_RETURN(PolicyWeights policy, StartingPolicy(config_, spec_));
    start_checksum_ = StartChecksum(policy);
    state_ = optimiser_.Start(std::move(policy), config_.seed);
    return absl::OkStatus();
  }

  TensorFile Save() const override {
    TensorFile file;
    state_.Save(file);
    if (!start_checksum_.empty()) file.metadata[kStartChecksumKey] = start_checksum_;
    return file;
  }

  absl::Status Restore(const TensorFile& saved) override {
    ROAM_ASSIGN_OR_RETURN(state_, optimiser_.Restore(saved));
    const auto found = saved.metadata.find(kStartChecksumKey);
    start_checksum_ = found == saved.metadata.end() ? "" : found->second;
    WarnOfChangedStart();
    return absl::OkStatus();
  }

  const PolicyWeights& policy() const override { return state_.actor.policy; }

  // Every trajectory is sure to give `steps`, so one wave of them fills the batch.
  RolloutPlan Plan(int epoch) const override {
    RolloutPlan plan = TrainingPlan(config_, epoch);
    const int steps = std::min(task_.horizon, config_.finetune.steps);
    task_.ApplyTo(plan, steps);
    plan.trajectories = static_cast<int>(CeilDiv(config_.finetune.steps, steps));
    plan.next_observations = true;
    // The cut drops the last trajectories, which must not always be the same CMPs'.
    if (!plan.cmps.empty()) {
      Rng rng(plan.Seed(Purpose::kShuffle, 1));
      plan.cmps.resize(task_.cmps.size() == 1 ? 1 : plan.trajectories);
      for (int& cmp : plan.cmps) cmp = task_.cmps[rng.Below(std::ssize(task_.cmps))];
    }
    return plan;
  }

  absl::StatusOr<UpdateReport> Update(const RolloutPlan& plan, Trajectories batch,
                                      const std::stop_token& stop) override {
    const Lesson lesson{.plan = plan,
                        .batch = batch,
                        .stretches = WholeEpisodes(plan, batch, config_.finetune.steps),
                        .rewards = batch.rewards,
                        // A pre-trained policy keeps the normaliser that it learned with.
                        .updates_normaliser = config_.finetune.init.empty()};
    const auto epoch = static_cast<int>(plan.epoch);
    ActorCritic next = state_;
    ROAM_ASSIGN_OR_RETURN(const Improvement improvement,
                          optimiser_.Improve(lesson, epoch, next, stop));
    state_ = std::move(next);

    UpdateReport report;
    report.returns.emplace().Add(batch, lesson.stretches);
    report.SetImprovement(improvement);
    return report;
  }

 private:
  // Resuming needs nothing of the pre-trained run, which may be gone.
  void WarnOfChangedStart() const {
    const std::string& init = config_.finetune.init;
    if (init.empty() || start_checksum_.empty()) return;
    const absl::StatusOr<PolicyWeights> now = ReadPolicy(init);
    if (!now.ok() || StartChecksum(*now) == start_checksum_) return;
    Warn("the policy of ", init, " has changed since this run started from it. It goes on from ",
         "the old one; give another --out to start from the new one");
  }

  RunConfig config_;
  EnvSpec spec_;
  Task task_;
  Optimiser optimiser_;
  ActorCritic state_;
  std::string start_checksum_;
};

}  // namespace

absl::StatusOr<PolicyWeights> StartingPolicy(const RunConfig& config, const EnvSpec& spec) {
  if (config.finetune.init.empty()) {
    ROAM_RETURN_IF_ERROR(CheckPolicy(config.policy, spec));
    ROAM_RETURN_IF_ERROR(CheckFinetuneMemory(config, spec, config.policy.ArchitectureFor(spec),
                                             UsableMemoryBytes()));
    return InitialWeights(config.policy.ArchitectureFor(spec), config.policy.log_std, config.seed,
                          config.policy.output_scale);
  }
  absl::StatusOr<PolicyWeights> policy = PretrainedPolicy(config.finetune.init, spec);
  if (!policy.ok()) return KeyError("finetune.init", policy.status().message());
  ROAM_RETURN_IF_ERROR(
      CheckFinetuneMemory(config, spec, policy->architecture, UsableMemoryBytes()));
  return policy;
}

absl::Status CheckFinetune(const RunConfig& config, const EnvSpec& spec) {
  ROAM_RETURN_IF_ERROR(Task::Find(config.finetune, spec).status());
  return DeviceFor(config).status();
}

absl::StatusOr<std::unique_ptr<Algorithm>> MakeFinetune(const RunConfig& config,
                                                        const EnvSpec& spec, ThreadPool& pool) {
  ROAM_ASSIGN_OR_RETURN(Task task, Task::Find(config.finetune, spec));
  ROAM_ASSIGN_OR_RETURN(const Device device, DeviceFor(config));
  Log("learning on ", device.name(), " with ", Counted(pool.threads(), "thread"), "; task ",
      Quoted(config.finetune.task), " by ",
      config.finetune.optimiser.kind == OptimiserKind::kTrpo ? "TRPO" : "PPO", ", from ",
      config.finetune.init.empty() ? "scratch" : config.finetune.init);
  return std::make_unique<Finetune>(config, spec, std::move(task),
                                    ComputeFor(config, device, pool));
}

}  // namespace roam
