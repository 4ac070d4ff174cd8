#include "study/sweep/check.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/config/key_error.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"
#include "launch/envs/env_access.h"
#include "learner/agents/registry.h"
#include "learner/defaults/defaults.h"
#include "learner/run/run_folder.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

// What is known of a pre-trained policy, even before it exists.
struct Outlook {
  const EnvSpec* spec = nullptr;
  PolicyArchitecture architecture;
  bool mixture = false;
};

absl::Status CheckEvaluation(const Job& job, const EnvSpec& spec) {
  for (const Assignment& weight : job.weights) {
    ROAM_RETURN_IF_ERROR(InContext(weight.origin, spec.FindCmps({weight.key}).status()));
  }
  const EvaluationSpec& settings = spec.evaluation;
  const int shortest = settings.k / settings.group_size + 1;
  if (job.horizon == 0 || job.horizon >= shortest || settings.estimator == Estimator::kCounts) {
    return absl::OkStatus();
  }
  return BadInput(job.origin, ": horizon: expected at least ", shortest,
                  ", so that a group has more than k = ", settings.k, " states, got ", job.horizon);
}

absl::Status CheckInit(const Outlook& init, const EnvSpec& spec) {
  if (init.mixture) {
    return BadInput("a mixture of policies cannot be fine-tuned; name the others in finetune.from");
  }
  return init.architecture.CheckFit(spec.observation, spec.action);
}

class Checker {
 public:
  Checker(const SweepOptions& options, std::stop_token stop)
      : flags_(EnvFlagsOf(options)),
        threads_(options.threads.value_or(std::max(1, UsableCores() / options.jobs))),
        stop_(std::move(stop)) {}

  absl::Status Check(const Job& job) {
    if (job.kind == Job::Kind::kEvaluate) {
      ROAM_ASSIGN_OR_RETURN(const Outlook* outlook, OutlookOf(job.folder));
      return CheckEvaluation(job, *outlook->spec);
    }
    ROAM_ASSIGN_OR_RETURN(const Document document, job.LoadConfig());
    return document.Locate(CheckTraining(job, document));
  }

 private:
  // Once for each environment, since a Python server takes seconds to start.
  absl::StatusOr<const EnvSpec*> Describe(const RunConfig& config, const ConfigSource& source) {
    ROAM_ASSIGN_OR_RETURN(const EnvSite site, EnvSite::For(config, source, flags_));
    const auto key = std::pair(config.env_settings, site.folder.path);
    if (!specs_.contains(key)) {
      ROAM_ASSIGN_OR_RETURN(
          const EnvAccess access,
          EnvAccess::Open(site, {.pool = &pool_,
                                 .deadline_seconds = config.learner.step_deadline_seconds,
                                 .stop = stop_}));
      absl::StatusOr<EnvSpec> spec = access.envs->Describe(config.env_settings);
      ROAM_RETURN_IF_ERROR(access.Explain(spec.status()));
      specs_[key] = *std::move(spec);
    }
    return &specs_[key];
  }

  absl::Status CheckTraining(const Job& job, const Document& document) {
    ROAM_ASSIGN_OR_RETURN(const RunConfig given, ReadRunConfig(document));
    ROAM_ASSIGN_OR_RETURN(const EnvSpec* spec, Describe(given, ConfigSource::Of(job.config)));
    ROAM_ASSIGN_OR_RETURN(const RunFolder folder, RunFolder::Claim(job.folder));
    ROAM_ASSIGN_OR_RETURN(
        const SettledConfig settled,
        ChooseDefaults(document, {.spec = *spec, .folder = folder, .pool = pool_}));
    const RunConfig& config = settled.config;
    if (checked_.emplace(job.variant, job.task).second) {
      // What a job starts from may be another's result, which is not there yet.
      ROAM_RETURN_IF_ERROR(
          CheckAgent(config, *spec, {.threads = threads_, .starting = job.init.empty()}));
    }
    if (job.kind == Job::Kind::kTrain) {
      if (config.finetuning())
        return KeyError("finetune.task", "expected a config that pre-trains");
      outlooks_[job.folder] = {.spec = spec,
                               .architecture = config.policy.ArchitectureFor(*spec),
                               .mixture = RecipeOf(config).mixture};
    } else if (!job.init.empty()) {
      ROAM_ASSIGN_OR_RETURN(const Outlook* init, OutlookOf(job.init));
      ROAM_RETURN_IF_ERROR(CheckInit(*init, *spec));
    }
    if (!job.steps && folder.EpochsDone() > job.epochs && longer_.insert(job.variant).second) {
      Warn(job.folder.string(), " already has ", Counted(folder.EpochsDone().value_or(0), "epoch"),
           ", not ", job.epochs, ", and is reported as it is");
    }
    RunConfig as_run = config;
    // The job itself takes its start's replay as data.
    if (folder.fixed() != nullptr && !job.init.empty() && !document.Has("finetune.data"))
      as_run.finetune.data = folder.fixed()->finetune.data;
    const absl::Status same = folder.CheckSameSettings(as_run, *spec);
    return same.ok()
               ? same
               : BadInput(document.Locate(same).message(), ", or give the variant a new name");
  }

  // A run that no job trains is one that a variant names.
  absl::StatusOr<const Outlook*> OutlookOf(const fs::path& folder) {
    if (!outlooks_.contains(folder)) {
      ROAM_ASSIGN_OR_RETURN(const StoredRun run, ReadRun(folder));
      ROAM_ASSIGN_OR_RETURN(const PolicyWeights policy, ReadPolicy(folder));
      ROAM_ASSIGN_OR_RETURN(const EnvSpec* spec, Describe(run.config, ConfigSource::OfRun(folder)));
      outlooks_[folder] = {
          .spec = spec, .architecture = policy.architecture, .mixture = policy.mixture()};
    }
    return &outlooks_[folder];
  }

  EnvFlags flags_;
  int threads_;
  std::stop_token stop_;
  ThreadPool pool_{1};
  std::map<std::pair<std::string, fs::path>, EnvSpec> specs_;
  std::map<fs::path, Outlook> outlooks_;
  std::set<std::pair<std::string, std::string>> checked_;  // Variant and task.
  std::set<std::string> longer_;                           // Variants that have been warned of.
};

}  // namespace

absl::Status CheckPlan(const SweepPlan& plan, const SweepOptions& options,
                       const std::stop_token& stop) {
  Checker checker(options, stop);
  for (const Job& job : plan.jobs) {
    if (stop.stop_requested()) return Interrupted();
    ROAM_RETURN_IF_ERROR(InContext("variant " + Quoted(job.variant), checker.Check(job)));
  }
  return absl::OkStatus();
}

}  // namespace roam
