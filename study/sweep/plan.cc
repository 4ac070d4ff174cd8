#include "study/sweep/plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "launch/envs/env_site.h"
#include "learner/agents/registry.h"
#include "learner/defaults/budget.h"
#include "learner/run/run_folder.h"
#include "study/report/flat_settings.h"
#include "study/sweep/names.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

// A pre-trained policy, which may be yet to come.
struct Pretrained {
  fs::path folder;
  int64_t seed = 0;
  std::optional<size_t> job = {};
};

std::string SeedFolder(int64_t seed) { return absl::StrCat("seed-", seed); }

template <typename Keep>
void Append(const Assignments& more, Keep keep, Assignments& all) {
  for (const Assignment& assignment : more) {
    if (!keep(assignment.key)) continue;
    std::erase_if(all, [&](const Assignment& earlier) { return earlier.key == assignment.key; });
    all.push_back(assignment);
  }
}

std::vector<std::string> EvalFlags(const EvaluationRequest& request, int horizon) {
  std::vector<std::string> flags;
  if (request.episodes) flags.push_back(absl::StrCat("--episodes=", *request.episodes));
  if (request.seed) flags.push_back(absl::StrCat("--seed=", *request.seed));
  if (horizon > 0) flags.push_back(absl::StrCat("--horizon=", horizon));
  for (const Assignment& weight : request.weights) {
    flags.push_back(absl::StrCat("--weight=", weight.key, "=", weight.value));
  }
  return flags;
}

class Planner {
 public:
  Planner(const Sweep& sweep, const fs::path& out, const SweepOptions& options)
      : sweep_(sweep),
        most_epochs_(options.most_epochs),
        all_variants_(options.variants.empty()),
        flags_(EnvFlagsOf(options)) {
    plan_.out = out;
    plan_.manifest.name = sweep.name;
  }

  absl::StatusOr<SweepPlan> Make() && {
    for (size_t i = 0; i < sweep_.seeds.size(); ++i) {
      for (const Variant& variant : sweep_.variants) {
        if (variant.runs.empty()) ROAM_RETURN_IF_ERROR(AddTraining(variant, sweep_.seeds[i]));
        if (i > 0) continue;
        for (const fs::path& run : variant.runs) ROAM_RETURN_IF_ERROR(AddExisting(variant, run));
      }
    }
    const FinetuneRequest& request = sweep_.finetune;
    for (const int64_t seed : request.seeds.empty() ? sweep_.seeds : request.seeds) {
      for (const std::string& task : request.tasks) ROAM_RETURN_IF_ERROR(AddTask(task, seed));
    }
    for (const auto& [setting, verdict] : verdicts_) ROAM_RETURN_IF_ERROR(verdict);
    return std::move(plan_);
  }

 private:
  absl::Status Add(Job job) {
    if (plan_.jobs.size() == kMostJobs) return BadInput("expected at most ", kMostJobs, " jobs");
    if (!results_.insert(absl::AsciiStrToLower(job.Result().string())).second) {
      return BadInput(job.origin, ": two jobs would write ", job.Result().string(),
                      "; expected names and seeds that differ");
    }
    plan_.jobs.push_back(std::move(job));
    return absl::OkStatus();
  }

  // A setting may be meant for only some of the jobs that get it, so the others go without.
  absl::Status DropUnreadSettings(const Variant& variant, const Document& document, Job& job) {
    ROAM_ASSIGN_OR_RETURN(const RunConfig config, ReadRunConfigWithUnreadKeys(document));
    const std::map<std::string, absl::Status> unread = UnreadKeys(document, config);
    std::erase_if(job.settings, [&](const Assignment& setting) {
      const bool is_own = std::ranges::count(variant.own, setting.key, &Assignment::key) > 0;
      // A baseline from scratch only borrows a variant's settings.
      const bool must_be_read = is_own ? variant.entry != kScratch : all_variants_;
      const auto found = std::ranges::find_if(
          unread, [&](const auto& entry) { return IsUnder(setting.key, {entry.first}); });
      const auto identity = std::tuple(is_own ? variant.name : "", setting.origin, setting.key);
      if (found == unread.end()) {
        verdicts_[identity] = absl::OkStatus();
      } else if (must_be_read) {
        verdicts_.emplace(identity, InContext(absl::StrCat("variant ", Quoted(variant.name), ": ",
                                                           setting.origin),
                                              found->second));
      }
      return found != unread.end();
    });
    return absl::OkStatus();
  }

  absl::Status ReadConfig(const Variant& variant, Job& job) {
    const std::string context = "variant " + Quoted(job.variant);
    ROAM_ASSIGN_OR_RETURN(Document document, job.LoadConfig());
    ROAM_RETURN_IF_ERROR(InContext(context, DropUnreadSettings(variant, document, job)));
    ROAM_ASSIGN_OR_RETURN(document, job.LoadConfig());
    const absl::StatusOr<RunConfig> config = ReadRunConfig(document);
    ROAM_RETURN_IF_ERROR(InContext(context, config.status()));
    const absl::StatusOr<std::optional<int64_t>> steps = StepBudget(document, *config);
    ROAM_RETURN_IF_ERROR(InContext(context, document.Locate(steps.status())));
    job.steps = *steps;
    job.epochs = job.steps ? 0 : config->epochs;
    if (job.kind != Job::Kind::kTrain) return absl::OkStatus();
    const ConfigSource source = ConfigSource::Of(job.config);
    const absl::StatusOr<EnvSite> site = EnvSite::For(*config, source, flags_);
    ROAM_RETURN_IF_ERROR(InContext(context, document.Locate(site.status())));
    if (!site->needs_files) return absl::OkStatus();
    job.own_files = {.folder = site->folder.path,
                     .code = site->python_arguments.empty()
                                 ? PythonCode()
                                 : PythonCode::Of(Json::parse(config->env_settings)),
                     .chosen_by_user = !source.stored};
    return absl::OkStatus();
  }

  absl::Status AddTraining(const Variant& variant, int64_t seed) {
    Job job{.variant = variant.name,
            .origin = variant.origin,
            .folder = plan_.out / "pretrain" / FolderName(variant.name) / SeedFolder(seed),
            .seed = seed,
            .config = variant.config};
    // Without the keys of fine-tuning, which can then change while these runs stay valid.
    const auto keep = [](const std::string& key) { return !IsUnder(key, FinetuneKeys()); };
    for (const Assignments* more : {&sweep_.common, &sweep_.command_line, &variant.own}) {
      Append(*more, keep, job.settings);
    }
    ROAM_RETURN_IF_ERROR(ReadConfig(variant, job));
    if (most_epochs_ && (job.steps || job.epochs > *most_epochs_)) {
      std::erase_if(job.settings, [](const Assignment& setting) { return setting.key == "steps"; });
      job.steps.reset();
      job.epochs = *most_epochs_;
      Append({{"epochs", absl::StrCat(job.epochs), "--epochs"}}, keep, job.settings);
    }
    const Pretrained run{.folder = job.folder, .seed = seed, .job = plan_.jobs.size()};
    ROAM_RETURN_IF_ERROR(Add(std::move(job)));
    return AddPretrained(variant, run);
  }

  absl::Status AddExisting(const Variant& variant, const fs::path& folder) {
    const absl::StatusOr<StoredRun> stored = ReadRun(folder);
    ROAM_RETURN_IF_ERROR(InContext(variant.origin, stored.status()));
    if (stored->config.finetuning())
      return BadInput(variant.origin, ": ", folder.string(),
                      " is a fine-tuning run; expected a pre-trained one");
    const int64_t seed = stored->config.seed;
    if (std::ranges::count(pretrained_[variant.name], seed, &Pretrained::seed) > 0) {
      return BadInput(variant.origin, ": ", folder.string(), " is a second run with seed ", seed,
                      "; expected the runs of one variant to differ in their seed");
    }
    return AddPretrained(variant, {.folder = folder, .seed = seed});
  }

  absl::Status AddPretrained(const Variant& variant, const Pretrained& run) {
    pretrained_[variant.name].push_back(run);
    ManifestEntry entry{.variant = variant.name, .folder = run.folder};
    const fs::path folder =
        plan_.out / "evaluations" / FolderName(variant.name) / SeedFolder(run.seed);
    for (const EvaluationRequest& request : sweep_.evaluations) {
      if (!request.variants.empty() && !variant.AnswersTo(request.variants)) continue;
      for (const int horizon : request.horizons.empty() ? std::vector{0} : request.horizons) {
        const std::string suffix = horizon > 0 ? absl::StrCat("-h", horizon, ".json") : ".json";
        entry.evaluations.push_back({.name = request.name,
                                     .file = folder / (FolderName(request.name) + suffix),
                                     .flags = EvalFlags(request, horizon)});
        ROAM_RETURN_IF_ERROR(
            Add({.kind = Job::Kind::kEvaluate,
                 .variant = variant.name,
                 .origin = request.origin,
                 .folder = run.folder,
                 .needs = run.job,
                 .own_files = run.job ? plan_.jobs[*run.job].own_files : std::nullopt,
                 .evaluation = entry.evaluations.back(),
                 .horizon = horizon,
                 .weights = request.weights}));
      }
    }
    plan_.manifest.runs.push_back(std::move(entry));
    return absl::OkStatus();
  }

  absl::Status AddTask(const std::string& task, int64_t seed) {
    const FinetuneRequest& request = sweep_.finetune;
    for (const Variant& variant : sweep_.variants) {
      if (!request.from.empty() && !variant.AnswersTo(request.from)) continue;
      const std::vector<Pretrained>& runs = pretrained_[variant.name];
      const auto same_seed = std::ranges::find(runs, seed, &Pretrained::seed);
      ROAM_RETURN_IF_ERROR(
          AddFinetuning(variant, task, seed, same_seed == runs.end() ? runs[0] : *same_seed));
    }
    for (const Variant& variant : request.scratch) {
      ROAM_RETURN_IF_ERROR(AddFinetuning(variant, task, seed, {}));
    }
    return absl::OkStatus();
  }

  absl::Status AddFinetuning(const Variant& variant, const std::string& task, int64_t seed,
                             const Pretrained& init) {
    Job job{.kind = Job::Kind::kFinetune,
            .variant = variant.name,
            .origin = sweep_.finetune.tasks_origin,
            .folder = plan_.out / "finetune" / FolderName(variant.name) / FolderName(task) /
                      SeedFolder(seed),
            .seed = seed,
            .needs = init.job,
            .config = variant.config,
            .task = task,
            .init = init.folder};
    if (!variant.runs.empty()) {
      job.config = (init.folder.empty() ? variant.runs[0] : init.folder) / "config.yaml";
    }
    // A run that is already trained has settled its environment and policy.
    const auto keep = [&](const std::string& key) {
      if (variant.runs.empty()) return key != "epochs";
      return IsUnder(key, FinetuneKeys()) || IsUnder(key, MachineKeys());
    };
    Append(sweep_.common, keep, job.settings);
    Append(sweep_.finetune.set, [](const std::string& /*key*/) { return true; }, job.settings);
    Append(sweep_.command_line, keep, job.settings);
    Append(variant.own, keep, job.settings);
    ROAM_RETURN_IF_ERROR(ReadConfig(variant, job));
    plan_.manifest.runs.push_back({.variant = job.variant, .folder = job.folder, .init = job.init});
    return Add(std::move(job));
  }

  const Sweep& sweep_;
  std::optional<int> most_epochs_;
  bool all_variants_;
  EnvFlags flags_;
  SweepPlan plan_;
  // By the variant that owns a setting, if any, and its origin and key: whether any job reads it.
  std::map<std::tuple<std::string, std::string, std::string>, absl::Status> verdicts_;
  std::map<std::string, std::vector<Pretrained>> pretrained_;
  std::set<std::string> results_;
};

}  // namespace

absl::StatusOr<SweepPlan> MakePlan(const Sweep& sweep, const fs::path& out,
                                   const SweepOptions& options) {
  return Planner(sweep, out, options).Make();
}

}  // namespace roam
