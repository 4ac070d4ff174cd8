#include "learner/run/run_folder.h"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "absl/strings/str_split.h"
#include "core/base/config/document.h"
#include "core/base/config/key_error.h"
#include "core/base/config/yaml.h"
#include "core/base/env/spec_json.h"
#include "core/base/policy/policy_file.h"
#include "core/base/status.h"
#include "core/base/system/folder_lock.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "learner/agents/registry.h"
#include "learner/run/fixed_settings.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMetricsFile = "metrics.jsonl";
constexpr const char* kHeatmapFile = "heatmap.png";
constexpr const char* kCheckpointFolder = "checkpoints";
constexpr const char* kEventFile = "tensorboard/events.out.tfevents.roam";
constexpr const char* kRival = "learner";

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// With aliases and defaults written out, a config can outgrow what roam is willing to read.
absl::Status CheckReadable(const std::string& yaml) {
  if (std::ssize(yaml) < kMaxConfigBytes && ParseYaml(yaml, "").ok()) return absl::OkStatus();
  return KeyError("env",
                  "too large to store once written out in full; expected fewer entries, which "
                  "parameter ranges or settings shared by all CMPs allow");
}

// Whether a folder without a config holds no more than a start that was cut short leaves, or what
// a freshly mounted volume has.
bool IsVacant(const fs::path& folder) {
  return std::ranges::all_of(fs::directory_iterator(folder), [](const fs::directory_entry& entry) {
    const std::string name = entry.path().filename();
    return name.starts_with('.') || name == "lost+found" || name.ends_with(kUnfinishedSuffix) ||
           name.ends_with(".log") || name.ends_with(".out") ||
           (name == kSpecFile && ReadSpec(entry.path().parent_path()).ok());
  });
}

}  // namespace

absl::StatusOr<StoredRun> ReadRun(const fs::path& folder) {
  ROAM_RETURN_IF_ERROR(CheckIsRun(folder));
  ROAM_ASSIGN_OR_RETURN(const Document document, Document::Load(folder / kConfigFile));
  StoredRun run;
  ROAM_ASSIGN_OR_RETURN(run.config, ReadRunConfigWithUnreadKeys(document));
  ROAM_ASSIGN_OR_RETURN(run.spec, ReadSpec(folder));
  return run;
}

absl::StatusOr<RunFolder> RunFolder::Claim(const fs::path& path) {
  RunFolder folder(path);
  if (!Exists(path)) return folder;
  std::error_code error;
  if (const fs::directory_iterator probe(path, error); error) {
    return BadInput("cannot use ", path.string(), " as the run folder: ", error.message());
  }
  ROAM_ASSIGN_OR_RETURN(folder.lock_, LockFolderIfUsed(path, kRival));
  ROAM_RETURN_IF_ERROR(folder.Read());
  return folder;
}

absl::Status RunFolder::Read() {
  if (!Exists(path_ / kConfigFile)) {
    if (IsVacant(path_)) return absl::OkStatus();
    return BadInput(path_.string(), " holds files but no run; give --out a new or empty folder");
  }
  ROAM_ASSIGN_OR_RETURN(stored_, ReadRun(path_));
  fixed_ = stored_->config;
  fixed_.env_settings = stored_->spec.settings;
  // A start that failed before its first checkpoint has nothing to protect.
  if (!EpochsDone() && !Exists(path_ / kPolicyFile)) stored_.reset();
  checkpoint_ = LoadNewestCheckpoint(path_ / kCheckpointFolder);
  if (const Checkpoint* newest = Newest(); newest != nullptr && !newest->settings.empty()) {
    ROAM_ASSIGN_OR_RETURN(fixed_, DecodeFixedSettings(newest->settings));
  }
  return absl::OkStatus();
}

const Checkpoint* RunFolder::Newest() const {
  if (!checkpoint_.ok()) return nullptr;
  const std::optional<Checkpoint>& found = *checkpoint_;
  return found ? &*found : nullptr;
}

std::optional<int> RunFolder::EpochsDone() const {
  return NewestCheckpointEpoch(path_ / kCheckpointFolder);
}

// Resuming needs nothing of the pre-trained run, so that may have moved, or be gone.
bool RunFolder::BeganFrom(const fs::path& init, const fs::path& init_in_config) const {
  if (init == fixed_.finetune.init) return true;
  const absl::StatusOr<PolicyWeights> policy = ReadPolicy(init);
  const Checkpoint* newest = Newest();
  if (policy.ok() && newest != nullptr && newest->algorithm.metadata.contains(kStartChecksumKey)) {
    return newest->algorithm.metadata.at(kStartChecksumKey) == StartChecksum(*policy);
  }
  std::error_code ignored;
  return init == fs::weakly_canonical(fs::absolute(path_ / init_in_config), ignored);
}

absl::Status RunFolder::CheckSameSettings(const RunConfig& config, const EnvSpec& spec) const {
  if (!stored_) return absl::OkStatus();
  const std::string different = absl::StrCat(path_.string(), " holds a different run");
  if (const auto difference = FixedDifference(fixed_, config, spec)) {
    return KeyError(difference->key,
                    absl::StrCat(different, ", in which this is ", difference->before, ", not ",
                                 difference->after, "; use --out to start another"));
  }
  if (const std::optional<std::string> other = SpecDifference(stored_->spec, spec)) {
    return KeyError("env", absl::StrCat(different, ": ", *other));
  }
  return absl::OkStatus();
}

absl::Status RunFolder::CheckSameRun(const RunConfig& config, const EnvSpec& spec) const {
  ROAM_RETURN_IF_ERROR(CheckSameSettings(config, spec));
  if (!stored_ || BeganFrom(config.finetune.init, stored_->config.finetune.init)) {
    return absl::OkStatus();
  }
  return KeyError(
      "finetune.init",
      absl::StrCat(path_.string(), " holds a different run, which began from ",
                   fixed_.finetune.init, " and not from the policy in ", config.finetune.init,
                   "; to resume it, give ", (path_ / kConfigFile).string(),
                   " as the config, or use --out to start another"));
}

absl::StatusOr<std::optional<Checkpoint>> RunFolder::Begin(const RunConfig& config,
                                                           const EnvSpec& spec) {
  Json complete = CompleteConfig(config, spec);
  ROAM_RETURN_IF_ERROR(CheckReadable(ToYaml(complete)));
  ROAM_RETURN_IF_ERROR(CheckSameRun(config, spec));
  if (!lock_.is_open()) {
    if (std::error_code error; !fs::create_directories(path_, error) && error) {
      return BadInput("cannot create ", path_.string(), ": ", error.message());
    }
    ROAM_ASSIGN_OR_RETURN(lock_, LockFolder(path_, kRival));
    // Another learner may have come and gone since the claim.
    ROAM_RETURN_IF_ERROR(Read());
    ROAM_RETURN_IF_ERROR(CheckSameRun(config, spec));
  }
  if (stored_ && stored_->spec.server_build != spec.server_build) {
    Warn("this run began with ", stored_->spec.server_build, " and goes on with ",
         spec.server_build, ", so it may not repeat to the byte");
  }
  keep_checkpoints_ = config.logging.keep_checkpoints;
  settings_ = EncodeFixedSettings(config, spec);
  ROAM_ASSIGN_OR_RETURN(std::optional<Checkpoint> checkpoint,
                        std::exchange(checkpoint_, std::optional<Checkpoint>()));
  if (!checkpoint && Exists(path_ / kPolicyFile)) {
    return BadInput(path_.string(),
                    " has a policy but no checkpoint, so the run cannot resume; "
                    "use --out to start another");
  }

  const int done = checkpoint ? checkpoint->epoch : 0;
  // So that the file repeats this very run.
  (config.finetuning() ? complete["finetune"]["iterations"] : complete["epochs"]) =
      std::max(config.epochs, done);
  // The config comes second: it is what makes the folder a run.
  if (!stored_) ROAM_RETURN_IF_ERROR(WriteFileAtomically(path_ / kSpecFile, SpecToJson(spec)));
  ROAM_RETURN_IF_ERROR(WriteFileAtomically(path_ / kConfigFile, ToYaml(complete)));
  ROAM_RETURN_IF_ERROR(CutMetricsAfter(done));
  return checkpoint;
}

absl::Status RunFolder::CutMetricsAfter(int epoch) {
  std::string kept;
  std::string events = EventEncoder::Header();
  int lines = 0;
  std::string text;
  if (Exists(path_ / kMetricsFile)) {
    ROAM_ASSIGN_OR_RETURN(text, ReadFile(path_ / kMetricsFile, UsableMemoryBytes() / 2));
  }
  for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    const Json json = ParseJson(line).value_or(nullptr);
    if (!json.contains("epoch")) continue;
    if (json["epoch"] == epoch + 2)
      Warn("the last good checkpoint is of epoch ", epoch,
           ", so the later epochs will be repeated");
    if (json["epoch"] > epoch) continue;
    absl::StrAppend(&kept, line, "\n");
    events += events_.Encode(line);
    ++lines;
  }
  if (lines < epoch) {
    Warn((path_ / kMetricsFile).string(), " has only ", lines, " of the ", epoch, " epochs so far");
  }
  std::error_code ignored;  // The write reports a missing folder.
  fs::create_directories((path_ / kEventFile).parent_path(), ignored);
  ROAM_RETURN_IF_ERROR(WriteFileAtomically(path_ / kEventFile, events));
  return WriteFileAtomically(path_ / kMetricsFile, kept);
}

// The checkpoint decides whether the epoch counts: metrics before it are cut back to it, and the
// policy after it is written again from it.
absl::Status RunFolder::Commit(std::string_view metrics_line, Checkpoint checkpoint,
                               const PolicyWeights& policy) {
  ROAM_RETURN_IF_ERROR(AppendToFile(path_ / kMetricsFile, metrics_line));
  ROAM_RETURN_IF_ERROR(AppendToFile(path_ / kEventFile, events_.Encode(metrics_line)));
  checkpoint.settings = settings_;
  ROAM_RETURN_IF_ERROR(
      SaveCheckpoint(path_ / kCheckpointFolder, std::move(checkpoint), keep_checkpoints_));
  return WritePolicy(policy);
}

absl::Status RunFolder::WritePolicy(const PolicyWeights& policy) {
  return WriteFileAtomically(path_ / kPolicyFile, EncodePolicy(policy));
}

absl::Status RunFolder::WriteComparison(std::string_view json) {
  return WriteFileAtomically(path_ / kNoiseFile, json);
}

absl::Status RunFolder::WriteHeatmap(std::string_view png) {
  return WriteFileAtomically(path_ / kHeatmapFile, png);
}

}  // namespace roam
