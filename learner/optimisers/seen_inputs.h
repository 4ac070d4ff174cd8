#pragma once

#include "core/base/policy/architecture.h"
#include "core/base/rollout/episodes.h"

namespace roam {

// A clipped policy holds each observation to the range that it has been trained on, so that an
// input which has hardly varied cannot derail it later. These keep that range, from the segments
// of a batch, and leave any other policy alone.

void WidenSeenRange(const Trajectories& batch, const std::vector<Segment>& segments,
                    PolicyWeights& policy);

// Shrinks the range of these inputs to their mean, so that the policy reads them as 0.
void IgnoreInputs(const std::vector<int>& inputs, PolicyWeights& policy);
absl::Status CheckIgnoredInputs(const std::vector<int>& inputs, const PolicyArchitecture& policy);

// For a policy whose normaliser is otherwise frozen. An input that lies mostly outside its range in
// the `first` batch of a new task, such as a goal that has moved, gets the range, mean and scale of
// that batch. So it looks as it used to, and the policy can learn from it. So does one that varies
// for the first time in any batch; the weights that read it are untrained, and become 0.
void AdoptMovedInputs(const Trajectories& batch, const std::vector<Segment>& segments, bool first,
                      PolicyWeights& policy);

}  // namespace roam
