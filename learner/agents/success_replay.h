#pragma once

#include <vector>

#include "core/base/formats/safetensors.h"
#include "learner/epoch/batch.h"

namespace roam {

// Whether an episode has told nothing of the task. A constant, such as -1 on every step until a
// goal, tells as little as no reward at all.
bool IsUnrewarded(const Trajectories& steps, const Segment& episode);

// The best episodes of a task whose rewards are rare. A batch holds too few of them to tell what
// led to the reward from chance, so earlier ones are learned from again (Libardi et al., 2021).
class SuccessReplay {
 public:
  // `spec` must outlive it.
  SuccessReplay(const EnvSpec& spec, int64_t most_steps);

  // For each unrewarded episode of the batch, adds an earlier success in the same CMP, if there is
  // one left. Then keeps the batch's own. So it does nothing where every episode is rewarded.
  void Mix(Batch& batch);

  void Save(TensorFile& file) const;
  absl::Status Restore(const TensorFile& saved);

 private:
  int CmpOf(const Batch& batch, const Segment& episode) const;
  void Keep(const Batch& batch, const Segment& episode);
  void Replay(const NamedTensor& episode, int trajectory, Batch& batch) const;

  const EnvSpec& spec_;
  int64_t width_;
  int64_t most_steps_;
  // By falling return. A row is a step: its CMP, ending and reward, and then its vectors.
  std::vector<NamedTensor> episodes_;
};

}  // namespace roam
