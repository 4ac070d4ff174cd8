#pragma once

#include <optional>

#include "learner/rewards/reward.h"

namespace roam {

// A batch as its policy lived it: a row for each decision, however many steps that was held for.
class Decisions {
 public:
  // Pays each decision the sum of its steps' rewards over `hold`, as PaySteps() has them. `batch`
  // must outlive the result.
  static absl::StatusOr<Decisions> Of(const Batch& batch, const Reward& reward, int hold,
                                      double discount);

  // If actions are held, its steps have only observations, actions, endings and next observations.
  const Batch& batch() const { return held_ ? *held_ : *steps_; }
  const Floats& rewards() const { return rewards_; }

 private:
  void Gather(int hold);

  const Batch* steps_ = nullptr;
  std::optional<Batch> held_;
  Floats rewards_;
};

}  // namespace roam
