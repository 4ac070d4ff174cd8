#include "cli/sweep/check.h"

#include <algorithm>
#include <map>
#include <set>

#include "cli/envs/env_access.h"
#include "cli/security.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"
#include "learner/algorithms/algorithm.h"
#include "learner/run/run_folder.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

// The jobs take their credentials from the environment too.
EnvFlags FlagsOf(const SweepCommand& command) {
  SecurityFlags security{.token_file = Variable(kTokenFileVariable),
                         .certificate_file = Variable(kCertificateVariable),
                         .key_file = Variable(kKeyVariable),
                         .authority_file = Variable(kAuthorityVariable),
                         .server_name = Variable(kServerNameVariable)};
  return {.envservers = command.envservers, .models = command.models, .security = security};
}

absl::Status CheckName(const std::string& name, const std::vector<std::string>& known,
                       const std::string& noun) {
  if (std::ranges::count(known, name) > 0) return absl::OkStatus();
  return BadInput("unknown ", noun, " ", Quoted(name), "; ", Suggestion(name, known));
}

class Checker {
 public:
  Checker(const SweepCommand& command, std::stop_token stop)
      : flags_(FlagsOf(command)),
        threads_(command.threads.value_or(std::max(1, UsableCores() / command.jobs))),
        stop_(std::move(stop)) {}

  absl::Status Check(const Job& job) {
    if (job.kind == Job::Kind::kEvaluate) return CheckWeights(job);
    ROAM_ASSIGN_OR_RETURN(const Document document, job.LoadConfig());
    return document.Locate(CheckTraining(job, document));
  }

 private:
  // Once for each environment, since a Python server takes seconds to start.
  absl::StatusOr<const EnvSpec*> Describe(const RunConfig& config, const fs::path& config_file) {
    ROAM_ASSIGN_OR_RETURN(EnvSite site, EnvSite::For(config, flags_));
    if (site.needs_files && flags_.models.empty()) {
      site.folder.path = fs::absolute(config_file.parent_path() / site.folder.path);
    }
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
    ROAM_ASSIGN_OR_RETURN(const RunConfig config, ReadRunConfig(document));
    ROAM_ASSIGN_OR_RETURN(const EnvSpec* spec, Describe(config, job.config));
    if (job.kind == Job::Kind::kTrain) spec_of_run_[job.folder] = spec;
    if (checked_.emplace(job.variant, job.task).second) {
      ROAM_RETURN_IF_ERROR(CheckAlgorithm(config, *spec, threads_));
    }
    ROAM_ASSIGN_OR_RETURN(const RunFolder folder, RunFolder::Claim(job.folder));
    if (folder.EpochsDone() > job.epochs && longer_.insert(job.variant).second) {
      Warn(job.folder.string(), " already has ", Counted(folder.EpochsDone().value_or(0), "epoch"),
           ", not ", job.epochs, ", and is reported as it is");
    }
    return folder.CheckSameRun(config, *spec);
  }

  absl::Status CheckWeights(const Job& job) {
    if (!spec_of_run_.contains(job.folder)) {
      ROAM_ASSIGN_OR_RETURN(const StoredRun run, ReadRun(job.folder));
      ROAM_ASSIGN_OR_RETURN(spec_of_run_[job.folder], Describe(run.config, ""));
    }
    std::vector<std::string> cmps;
    for (const CmpSpec& cmp : spec_of_run_[job.folder]->cmps) cmps.push_back(cmp.name);
    for (const Assignment& weight : job.weights) {
      ROAM_RETURN_IF_ERROR(InContext(weight.origin, CheckName(weight.key, cmps, "CMP")));
    }
    return absl::OkStatus();
  }

  EnvFlags flags_;
  int threads_;
  std::stop_token stop_;
  ThreadPool pool_{1};
  std::map<std::pair<std::string, fs::path>, EnvSpec> specs_;
  std::map<fs::path, const EnvSpec*> spec_of_run_;
  std::set<std::pair<std::string, std::string>> checked_;  // Variant and task.
  std::set<std::string> longer_;                           // Variants that have been warned of.
};

}  // namespace

absl::Status CheckPlan(const SweepPlan& plan, const SweepCommand& command,
                       const std::stop_token& stop) {
  Checker checker(command, stop);
  for (const Job& job : plan.jobs) {
    if (stop.stop_requested()) return Interrupted();
    ROAM_RETURN_IF_ERROR(InContext("variant " + Quoted(job.variant), checker.Check(job)));
  }
  return absl::OkStatus();
}

}  // namespace roam
