#include "learner/replay/segments.h"

#include <utility>

#include <nlohmann/json.hpp>

#include "absl/crc/crc32c.h"
#include "core/base/env/spec_json.h"
#include "core/base/formats/table.h"
#include "core/base/run/run_files.h"
#include "core/base/system/files.h"
#include "learner/dataset/episode_file.h"

namespace roam {
namespace {

// Of an environment's tasks, only `reward` is anything else.
bool IsGoal(const FinetuneConfig& task) {
  return task.knows_reward() ? task.entry()->reward.empty() : task.task != "reward";
}

}  // namespace

void FileMark::Add(std::string_view file) {
  ++files;
  checksum = static_cast<uint32_t>(
      absl::ExtendCrc32c(absl::crc32c_t(static_cast<uint32_t>(checksum)), file));
}

void FileMark::Save(const std::string& name, TensorFile& file) const {
  file.metadata[name + ".files"] = absl::StrCat(files);
  file.metadata[name + ".crc32c"] = absl::StrCat(checksum);
}

absl::StatusOr<FileMark> FileMark::Restore(const std::string& name, const TensorFile& saved) {
  FileMark mark;
  ROAM_ASSIGN_OR_RETURN(mark.files, saved.Count(name + ".files"));
  ROAM_ASSIGN_OR_RETURN(mark.checksum, saved.Count(name + ".crc32c"));
  return mark;
}

absl::Status ReadFiles(const DatasetFiles& files, const EnvSpec& spec, int64_t end, FileMark& mark,
                       const EpisodeUse& use, const std::stop_token& stop) {
  while (mark.files < end) {
    if (stop.stop_requested()) return Interrupted();
    const std::filesystem::path path = files[mark.files];
    ROAM_ASSIGN_OR_RETURN(const std::string bytes, ReadDataFile(path));
    absl::StatusOr<std::vector<Episode>> episodes = ParseEpisodes(bytes, spec);
    ROAM_RETURN_IF_ERROR(InContext(path.string(), episodes.status()));
    ROAM_RETURN_IF_ERROR(use(*std::move(episodes)));
    mark.Add(bytes);
  }
  return absl::OkStatus();
}

Segments::Segments(const Setup& setup)
    : setup_(setup),
      files_{.folder = setup.folder / kReplayFolder, .format = DatasetFiles::kOfSegments} {}

EpisodeUse Segments::Counting(const EpisodeUse& use) {
  return [this, &use](std::vector<Episode> episodes) {
    episodes_ += std::ssize(episodes);
    return use(std::move(episodes));
  };
}

absl::Status Segments::CatchUp(const EpisodeUse& use, const std::stop_token& stop) {
  absl::Status status = ReadFiles(files_, setup_.spec, stored_.files, read_, Counting(use), stop);
  if (status.ok() && read_ != stored_) {
    status = BadInput("the files in ", files_.folder.string(), " have changed");
  }
  return absl::IsInvalidArgument(status)
             ? InContext("the run cannot resume without its replay", status)
             : status;
}

absl::Status Segments::Append(std::span<const Episode> episodes, const EpisodeUse& use) {
  if (episodes.empty()) return absl::OkStatus();
  std::error_code ignored;  // The write reports a missing folder.
  create_directories(files_.folder, ignored);
  const std::filesystem::path path = files_[read_.files];
  ROAM_RETURN_IF_ERROR(WriteSegment(path, setup_.spec, episodes));
  ROAM_RETURN_IF_ERROR(AppendToFile(path, ""));  // It must be on disk before the checkpoint is.
  ROAM_RETURN_IF_ERROR(ReadFiles(files_, setup_.spec, read_.files + 1, read_, Counting(use), {}));
  stored_ = read_;

  const RunConfig& config = setup_.config;
  const Json description = {{"format", files_.format},
                            {"run", config.name},
                            {"seed", config.seed},
                            {"episodes", episodes_},
                            {"segments", stored_.files},
                            {"horizon", config.horizon()},
                            {"ends_at_goal", config.finetuning() && IsGoal(config.finetune)},
                            {"spec", Json::parse(SpecToJson(setup_.spec))}};
  return WriteFileAtomically(files_.folder / kDatasetDescription, description.dump(1) + "\n");
}

absl::Status Segments::Restore(const TensorFile& saved) {
  read_ = {};
  episodes_ = 0;
  ROAM_ASSIGN_OR_RETURN(stored_, FileMark::Restore("replay", saved));
  return absl::OkStatus();
}

}  // namespace roam
