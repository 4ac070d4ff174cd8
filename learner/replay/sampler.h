#pragma once

#include <functional>
#include <vector>

#include "core/base/policy/architecture.h"
#include "learner/replay/table.h"

namespace roam {

// Stretches of a table, each with its chance of being drawn.
class StretchPool {
 public:
  // Whole episodes, by their steps times `weight`.
  static StretchPool OfEpisodes(const ReplayTable& table,
                                const std::function<double(const ReplayTable::Entry&)>& weight);

  void Add(Stretch stretch, double weight);
  // Gives `share` of the draws to `other`. Neither may be empty.
  void Mix(const StretchPool& other, double share);
  const Stretch& Draw(Rng& rng) const;
  const std::vector<Stretch>& stretches() const { return stretches_; }

 private:
  std::vector<Stretch> stretches_;
  std::vector<double> cumulative_;
};

// Decisions with what followed them, on the learner's device. Each tensor has a row for each.
struct Transitions {
  Tensor inputs;
  Tensor next_inputs;
  Tensor contexts;  // What only a critic is told: of the CMP, and then any `shown` features.
  Tensor next_contexts;
  Tensor actions;                     // Within ±1, or one-hot.
  Tensor returns;                     // What was paid on the way, discounted.
  Tensor discounts;                   // Of the value that follows; 0 after a termination.
  std::vector<Stretch> sequels = {};  // What is left of each one's stretch.
};

// Features that a reward depends on, and which the observation may lack, such as where a robot is.
struct ShownFeatures {
  std::vector<int64_t> indices;
  Floats means;
  Floats scales;
};

struct Sampler {
  // Each goes on for `decisions`, or to the end of its stretch. Stretches must start at a decision.
  Transitions Draw(const ReplayTable& table, const StretchPool& pool, int64_t count, int decisions,
                   Rng& rng) const;

  const PolicyWeights& policy;  // Encodes the inputs and the actions.
  double discount = 0;
  std::function<std::vector<float>(const CmpDraw&)> describe;
  ShownFeatures shown = {};
};

}  // namespace roam
