#include "study/sweep/job.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/base/formats/json_fields.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "launch/envs/config_name.h"
#include "launch/security.h"
#include "learner/run/run_folder.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

// Holds the epoch at which the run's process last ended well, and any budget in steps. The
// checkpoint alone would not do, since the policy and the heatmap are written after it.
constexpr const char* kFinishedFile = ".finished";

int EpochsDone(const fs::path& run) {
  return NewestCheckpointEpoch(run / "checkpoints").value_or(-1);
}

bool BeganElsewhere(const Job& job) {
  const std::string recorded = RecordedInit(job.folder);
  return !job.init.empty() && !recorded.empty() && recorded != PolicyChecksum(job.init);
}

// The files may have moved with the sweep, and a sweep from someone else may name any code. Running
// the job again, though it has no epochs left, writes config.yaml anew.
bool NamesOtherFiles(const Job& job) {
  if (!job.own_files) return false;
  const absl::StatusOr<StoredRun> run = ReadRun(job.folder);
  if (!run.ok() || run->config.env_folder != job.own_files->folder) return true;
  return !job.own_files->code.id.empty() &&
         PythonCode::Of(Json::parse(run->config.env_settings)) != job.own_files->code;
}

absl::Status SetAside(const fs::path& run, const fs::path& out) {
  const fs::path first = out / "superseded" / run.lexically_relative(out);
  fs::path target = first;
  std::error_code error;
  for (int i = 2; fs::exists(target, error); ++i) target = absl::StrCat(first.string(), ".", i);
  ROAM_RETURN_IF_ERROR(CreateFolder(target.parent_path()));
  fs::rename(run, target, error);
  if (error) return BadInput("cannot move ", run.string(), ": ", error.message());
  Log("the policy that ", run.string(),
      " began with has changed, so it starts again. The old run is now ", target.string());
  return absl::OkStatus();
}

}  // namespace

EnvFlags EnvFlagsOf(const SweepOptions& options) {
  EnvFlags flags;
  flags.envservers = options.envservers;
  flags.models = options.models;
  flags.trust = options.trust;
  flags.security = {.token_file = Variable(kTokenFileVariable),
                    .certificate_file = Variable(kCertificateVariable),
                    .key_file = Variable(kKeyVariable),
                    .authority_file = Variable(kAuthorityVariable),
                    .server_name = Variable(kServerNameVariable)};
  return flags;
}

fs::path Job::Result() const { return kind == Kind::kEvaluate ? evaluation.file : folder; }

fs::path Job::LogFile() const {
  return kind == Kind::kEvaluate ? Result().replace_extension(".log") : folder / "sweep.log";
}

std::vector<std::string> Job::Arguments(const SweepOptions& options) const {
  std::vector<std::string> words;
  const auto add = [&](const char* flag, const std::string& value) {
    // Only the joined form takes a value that looks like a flag.
    if (value.starts_with('-')) return words.push_back(absl::StrCat(flag, "=", value));
    words.insert(words.end(), {flag, value});
  };
  if (kind == Kind::kEvaluate) {
    words = {"eval", folder, "--json", "--no-noise"};
    words.insert(words.end(), evaluation.flags.begin(), evaluation.flags.end());
  } else {
    words = {kind == Kind::kTrain ? "train" : "finetune", config};
    if (!task.empty()) add("--task", task);
    if (!init.empty()) add("--init", init);
    add("--seed", absl::StrCat(seed));
    add("--out", folder);
  }
  if (!options.threads && options.jobs > 1) {
    add("--threads", absl::StrCat(std::max(1, UsableCores() / options.jobs)));
  }
  for (const Assignment& setting : settings) add("--set", setting.key + "=" + setting.value);
  if (options.threads) add("--threads", absl::StrCat(*options.threads));
  for (const std::string& address : options.envservers) add("--envserver", address);
  if (!options.models.empty()) add("--models", options.models);
  // The sweep has just seen to it that this run names only the user's code. So it need not rely on
  // the record of trust, which a machine without a home cannot keep.
  const bool vouches = kind == Kind::kEvaluate && own_files && own_files->chosen_by_user &&
                       !own_files->code.harmless();
  if (options.trust || vouches) words.emplace_back("--trust");
  return words;
}

absl::StatusOr<Document> Job::LoadConfig() const {
  absl::StatusOr<Document> document = LoadNamedConfig(config);
  ROAM_RETURN_IF_ERROR(InContext(origin, document.status()));
  ROAM_RETURN_IF_ERROR(document->Set(absl::StrCat("seed=", seed), origin));
  if (!task.empty()) ROAM_RETURN_IF_ERROR(SetTask(task, origin, *document));
  if (!init.empty()) {
    ROAM_RETURN_IF_ERROR(
        document->Set("finetune.init=" + Dump(fs::absolute(init).string()), origin));
  }
  for (const Assignment& setting : settings) {
    ROAM_RETURN_IF_ERROR(document->Set(setting.key + "=" + setting.value, setting.origin));
  }
  return document;
}

bool Job::IsDone() const {
  if (kind == Kind::kEvaluate) return ReadEvaluation(evaluation, PolicyChecksum(folder)).ok();
  const std::pair<std::string, std::string> recorded =
      absl::StrSplit(ReadFile(folder / kFinishedFile, kMaxConfigBytes).value_or(""), ' ');
  int finished = 0;
  int64_t budget = 0;
  if (steps && (!absl::SimpleAtoi(recorded.second, &budget) || budget < *steps)) return false;
  std::error_code ignored;
  return absl::SimpleAtoi(recorded.first, &finished) && finished >= epochs &&
         finished == EpochsDone(folder) && fs::exists(folder / "policy.safetensors", ignored) &&
         !BeganElsewhere(*this) && !NamesOtherFiles(*this);
}

absl::Status Job::Prepare(const fs::path& out) const {
  if (BeganElsewhere(*this)) ROAM_RETURN_IF_ERROR(SetAside(folder, out));
  ROAM_RETURN_IF_ERROR(CreateFolder(LogFile().parent_path()));
  return init.empty() ? absl::OkStatus() : RecordInit(folder, PolicyChecksum(init));
}

absl::Status Job::Conclude(const std::string& output) const {
  if (kind == Kind::kEvaluate) return WriteEvaluation(evaluation, PolicyChecksum(folder), output);
  return WriteFileAtomically(
      folder / kFinishedFile,
      absl::StrCat(EpochsDone(folder), steps ? absl::StrCat(" ", *steps) : ""));
}

}  // namespace roam
