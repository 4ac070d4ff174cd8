#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/base/mdp/finite_mdp.h"

namespace roam {

// A transition as Gymnasium's tables list it.
struct Outcome {
  MdpEntry entry;
  bool done = false;  // Whether the episode ends in the next state.
};

// With as many states and actions as the outcomes name, which must be below kMaxMdpStates. An
// episode that has ended stays where it is: in the state itself if that has no way out, and
// otherwise in a copy of it, which is numbered after all states.
absl::StatusOr<FiniteMdp> MdpFromOutcomes(const std::vector<Outcome>& outcomes);

}  // namespace roam
