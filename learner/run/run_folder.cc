#include "learner/run/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include <nlohmann/json.hpp>

#include "core/base/config/difference.h"
#include "core/base/config/document.h"
#include "core/base/config/key_error.h"
#include "core/base/config/yaml.h"
#include "core/base/env/spec_json.h"
#include "core/base/policy/policy_file.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

constexpr const char* kConfigFile = "config.yaml";
constexpr const char* kSpecFile = "spec.json";
constexpr const char* kMetricsFile = "metrics.jsonl";
constexpr const char* kPolicyFile = "policy.safetensors";
constexpr const char* kHeatmapFile = "heatmap.png";
constexpr const char* kCheckpointFolder = "checkpoints";
constexpr const char* kEventFile = "tensorboard/events.out.tfevents.roam";

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

template <typename T>
absl::StatusOr<T> ReadAs(const fs::path& path, absl::StatusOr<T> (*decode)(std::string_view)) {
  ROAM_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, UsableMemoryBytes() / 4));
  absl::StatusOr<T> value = decode(bytes);
  ROAM_RETURN_IF_ERROR(InContext(path.string(), value.status()));
  return value;
}

// The environment's defaults are known only to its server, which returns them in the spec.
Json CompleteConfig(const RunConfig& config, const EnvSpec& spec) {
  Json json = Json::parse(config.resolved);
  json["env"] = Json::parse(spec.settings);
  return json;
}

// The settings that a run cannot change and stay the same run.
Json WhatDecides(const RunConfig& config, const EnvSpec& spec) {
  Json json = CompleteConfig(config, spec);
  Json deciding = {
      {"finetune", Json::object()}};  // First, since the task says most of a difference.
  if (config.finetuning()) {
    deciding["finetune"] = json["finetune"];
    deciding["finetune"].erase("iterations");
    if (const TaskEntry* entry = config.finetune.entry();
        entry != nullptr && !entry->features.empty()) {
      deciding["tasks"] = json["tasks"][entry - config.finetune.tasks.data()];
      deciding["tasks"].erase("iterations");
    }
    deciding["rollout"]["shard_size"] = config.rollout.shard_size;
    if (config.finetune.init.empty()) deciding["policy"] = json["policy"];
  } else {
    for (const char* key : {"algorithm", "rollout", "policy"}) deciding[key] = json[key];
  }
  for (const char* key : {"format", "seed", "env"}) deciding[key] = json[key];
  return deciding;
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
           (name == kSpecFile && ReadAs(entry.path(), SpecFromJson).ok());
  });
}

}  // namespace

absl::StatusOr<StoredRun> ReadRun(const fs::path& folder) {
  for (const char* file : {kConfigFile, kSpecFile}) {
    if (Exists(folder / file)) continue;
    return BadInput(folder.string(), " is not a run folder: ",
                    Exists(folder) ? absl::StrCat("it has no ", file) : "it does not exist");
  }
  ROAM_ASSIGN_OR_RETURN(const Document document, Document::Load(folder / kConfigFile));
  StoredRun run;
  ROAM_ASSIGN_OR_RETURN(run.config, ReadRunConfig(document));
  ROAM_ASSIGN_OR_RETURN(run.spec, ReadAs(folder / kSpecFile, SpecFromJson));
  return run;
}

absl::StatusOr<PolicyWeights> ReadPolicy(const fs::path& folder) {
  return ReadAs(folder / kPolicyFile, DecodePolicy);
}

absl::StatusOr<RunFolder> RunFolder::Claim(const fs::path& path) {
  RunFolder folder(path);
  if (Exists(path)) ROAM_RETURN_IF_ERROR(folder.LockAndRead());
  return folder;
}

absl::Status RunFolder::LockAndRead() {
  lock_ = Descriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock_.is_open()) {
    return BadInput("cannot use ", path_.string(),
                    " as the run folder: ", std::generic_category().message(errno));
  }
  if (flock(lock_.number(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return BadInput(path_.string(), " is in use by another learner");
    Warn("the file system of ", path_.string(), " has no locks; start only one learner on it");
  }
  if (Exists(path_ / kConfigFile)) {
    ROAM_ASSIGN_OR_RETURN(stored_, ReadRun(path_));
    // A start that failed before its first checkpoint has nothing to protect.
    if (!EpochsDone() && !Exists(path_ / kPolicyFile)) stored_.reset();
  } else if (!IsVacant(path_)) {
    return BadInput(path_.string(), " holds files but no run; give --out a new or empty folder");
  }
  return absl::OkStatus();
}

std::optional<int> RunFolder::EpochsDone() const {
  return NewestCheckpointEpoch(path_ / kCheckpointFolder);
}

absl::Status RunFolder::CheckSameRun(const RunConfig& config, const EnvSpec& spec) const {
  if (!stored_) return absl::OkStatus();
  const std::optional<Difference> difference =
      FirstDifference(WhatDecides(stored_->config, stored_->spec), WhatDecides(config, spec), {});
  if (difference) {
    return KeyError(difference->key,
                    absl::StrCat(path_.string(), " holds a different run, in which this is ",
                                 difference->before, ", not ", difference->after,
                                 "; use --out to start another"));
  }
  if (const std::optional<std::string> other = SpecDifference(stored_->spec, spec)) {
    return KeyError("env", absl::StrCat(path_.string(), " holds a different run: ", *other));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Checkpoint>> RunFolder::Begin(const RunConfig& config,
                                                           const EnvSpec& spec) {
  Json complete = CompleteConfig(config, spec);
  ROAM_RETURN_IF_ERROR(CheckReadable(ToYaml(complete)));
  if (!lock_.is_open()) {
    if (std::error_code error; !fs::create_directories(path_, error) && error) {
      return BadInput("cannot create ", path_.string(), ": ", error.message());
    }
    ROAM_RETURN_IF_ERROR(LockAndRead());
  }
  ROAM_RETURN_IF_ERROR(CheckSameRun(config, spec));
  if (stored_ && stored_->spec.server_build != spec.server_build) {
    Warn("this run began with ", stored_->spec.server_build, " and goes on with ",
         spec.server_build, ", so it may not repeat to the byte");
  }
  keep_checkpoints_ = config.logging.keep_checkpoints;
  ROAM_ASSIGN_OR_RETURN(std::optional<Checkpoint> checkpoint,
                        LoadNewestCheckpoint(path_ / kCheckpointFolder));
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
  std::ifstream file(path_ / kMetricsFile);
  for (std::string line; std::getline(file, line);) {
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
  ROAM_RETURN_IF_ERROR(
      SaveCheckpoint(path_ / kCheckpointFolder, std::move(checkpoint), keep_checkpoints_));
  return WritePolicy(policy);
}

absl::Status RunFolder::WritePolicy(const PolicyWeights& policy) {
  return WriteFileAtomically(path_ / kPolicyFile, EncodePolicy(policy));
}

absl::Status RunFolder::WriteHeatmap(std::string_view png) {
  return WriteFileAtomically(path_ / kHeatmapFile, png);
}

}  // namespace roam
