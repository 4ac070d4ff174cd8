#pragma once

#include <utility>
#include <vector>

#include "learner/replay/sampler.h"

namespace roam {

// An explorer's data has few steps that matter to any one task. This finds the likely ones: those
// that follow a well-paid decision. To favour the well-paid ones themselves would count on luck.
class Focus {
 public:
  // `steps` of each sequel are kept.
  explicit Focus(int steps) : steps_(steps) {}

  // Decisions that were drawn from whole episodes, and paid.
  void Consider(const Transitions& sample);

  // `pool`, with `share` of its draws moved to what follows the best tenth of those. Unchanged if
  // none stands out.
  StretchPool Applied(StretchPool pool, double share) const;

 private:
  int steps_;
  std::vector<std::pair<float, Stretch>> paid_;
};

}  // namespace roam
