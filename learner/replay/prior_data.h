#pragma once

#include <filesystem>
#include <vector>

#include "learner/replay/segments.h"

namespace roam {

// Another run's dataset, as a fine-tuning run reads it.
class PriorData {
 public:
  static constexpr const char* kMarkName = "data";  // In a checkpoint.

  // Only its episodes in `cmps` will count. A KeyError() if it is no dataset, or is of an
  // environment that `setup`'s cannot learn from.
  static absl::StatusOr<PriorData> Open(const Setup& setup, const std::vector<int>& cmps);

  // A KeyError() unless `folder` begins with the files that the checkpoint's run has read.
  static absl::Status CheckIsSame(const std::string& folder, const TensorFile& checkpoint);

  // Hands `use` those episodes in this environment's terms, a few at a time. `mark` is what an
  // earlier call gave, or empty to take all that there is now.
  absl::StatusOr<FileMark> Read(FileMark mark, int hold, const EpisodeUse& use,
                                const std::stop_token& stop) const;

 private:
  explicit PriorData(const Setup& setup) : spec_(setup.spec) {}
  absl::Status Translate(Episode& episode, int hold) const;

  const EnvSpec& spec_;
  DatasetFiles files_;
  bool ends_at_goal_ = false;
  EnvSpec theirs_;
  std::vector<int> features_;  // For each of ours, theirs.
  std::vector<int> cmps_;      // For each of theirs, ours, or -1.
};

}  // namespace roam
