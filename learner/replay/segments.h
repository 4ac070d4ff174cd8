#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/base/formats/dataset_files.h"
#include "core/base/formats/safetensors.h"
#include "learner/dataset/episode.h"
#include "learner/epoch/setup.h"

namespace roam {

// How much of a dataset's files a run has taken in. That is all that a checkpoint holds of them.
struct FileMark {
  void Add(std::string_view file);

  void Save(const std::string& name, TensorFile& file) const;
  static absl::StatusOr<FileMark> Restore(const std::string& name, const TensorFile& saved);
  bool operator==(const FileMark&) const = default;

  int64_t files = 0;
  int64_t checksum = 0;
};

using EpisodeUse = std::function<absl::Status(std::vector<Episode> episodes)>;

// Hands `use` the episodes of each file from `mark` up to `end`, and moves the mark on.
absl::Status ReadFiles(const DatasetFiles& files, const EnvSpec& spec, int64_t end, FileMark& mark,
                       const EpisodeUse& use, const std::stop_token& stop);

// A run's replay on disk: a dataset that gains a file each epoch. New episodes reach the learner
// through that file too, so it holds just what a resumed one would.
class Segments {
 public:
  // `setup` must outlive it.
  explicit Segments(const Setup& setup);

  // Hands `use` whatever the last checkpoint had and it has not yet heard of. InvalidArgument if
  // those files are not what they were.
  absl::Status CatchUp(const EpisodeUse& use, const std::stop_token& stop);
  // Only after that. Any later files, which a run that was killed has left, are replaced.
  absl::Status Append(std::span<const Episode> episodes, const EpisodeUse& use);

  void Save(TensorFile& file) const { stored_.Save("replay", file); }
  absl::Status Restore(const TensorFile& saved);

 private:
  EpisodeUse Counting(const EpisodeUse& use);

  const Setup& setup_;
  DatasetFiles files_;
  FileMark stored_;
  FileMark read_;
  int64_t episodes_ = 0;
};

}  // namespace roam
