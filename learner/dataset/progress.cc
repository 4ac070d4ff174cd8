#include "learner/dataset/progress.h"

#include <unistd.h>

#include <algorithm>

#include <nlohmann/json.hpp>

#include "core/base/config/difference.h"
#include "core/base/config/settings.h"
#include "core/base/status.h"
#include "core/base/system/folder_lock.h"
#include "core/base/system/machine.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

constexpr const char* kProgressFile = "progress.json";
constexpr const char* kEpisodeFolder = "episodes";

// Whether it holds no more than a start that was cut short leaves.
bool IsVacant(const fs::path& folder) {
  std::error_code error;
  const bool vacant =
      std::ranges::all_of(fs::directory_iterator(folder, error), [](const auto& entry) {
        const std::string name = entry.path().filename();
        return name == kLockFile || name == absl::StrCat(kProgressFile, kUnfinishedSuffix);
      });
  return vacant && !error;
}

}  // namespace

absl::StatusOr<DatasetFolder> DatasetFolder::Open(const fs::path& path, std::string job) {
  DatasetFolder folder(path, std::move(job));
  // First without the lock, so that a folder that is refused stays as it was.
  std::error_code error;
  if (fs::exists(path, error)) ROAM_RETURN_IF_ERROR(folder.Read());
  if (!fs::create_directories(path, error) && error) {
    return BadInput("cannot create ", path.string(), ": ", error.message());
  }
  ROAM_ASSIGN_OR_RETURN(folder.lock_, LockFolder(path, "roam collect"));
  ROAM_RETURN_IF_ERROR(folder.Read());
  ROAM_RETURN_IF_ERROR(folder.Record(folder.start_));
  fs::create_directories(path / kEpisodeFolder, error);  // The first write reports a failure.
  // libzip leaves a file such as episode-000007.npz.Ab3xQz.part if it is killed.
  for (const auto& entry : fs::directory_iterator(path / kEpisodeFolder, error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("episode-") && name.ends_with(".part")) fs::remove(entry, error);
  }
  return folder;
}

absl::Status DatasetFolder::Read() {
  if (IsVacant(path_)) return absl::OkStatus();
  const Json stored =
      ParseJson(ReadFile(path_ / kProgressFile, UsableMemoryBytes() / 16).value_or(""))
          .value_or(nullptr);
  if (!stored.contains("job") || !stored.contains("done")) {
    return BadInput(path_.string(), " is in the way; give --out a new or empty folder");
  }
  if (const auto difference = FirstDifference(stored["job"], Json::parse(job_), {})) {
    return BadInput(path_.string(), " holds another unfinished dataset, whose ", difference->key,
                    " is ", difference->before, ", not ", difference->after,
                    "; repeat the command that began it, or give --out a new folder");
  }
  SettingsReader reader(stored["done"], "done");
  Settings done = reader.Root();
  const auto count = [&](const char* key) {
    return done.LongInteger(key, kRequired, Between(0, 1e18));
  };
  start_ = {.rounds = count("rounds"),
            .trajectories = count("trajectories"),
            .episodes = count("episodes"),
            .steps = count("steps"),
            .diverged = count("diverged")};
  return InContext((path_ / kProgressFile).string(), reader.Finish());
}

absl::Status DatasetFolder::Record(const DatasetProgress& progress) const {
  // The episodes must reach the disk before the record of them, and one call does for thousands.
  if (progress.rounds > start_.rounds) syncfs(lock_.number());
  const Json json = {{"job", Json::parse(job_)},
                     {"done",
                      {{"rounds", progress.rounds},
                       {"trajectories", progress.trajectories},
                       {"episodes", progress.episodes},
                       {"steps", progress.steps},
                       {"diverged", progress.diverged}}}};
  return WriteFileAtomically(path_ / kProgressFile, json.dump(1) + "\n");
}

absl::Status DatasetFolder::Finish(const std::string& description) const {
  ROAM_RETURN_IF_ERROR(WriteFileAtomically(path_ / "dataset.json", description));
  std::error_code ignored;  // A spare file does no harm.
  for (const char* name : {kProgressFile, kLockFile}) fs::remove(path_ / name, ignored);
  return absl::OkStatus();
}

}  // namespace roam
