#include "learner/update/saved_state.h"

#include "core/base/policy/policy_file.h"
#include "core/base/status.h"

namespace roam {

void PutLearnerState(const LearnerState& state, const std::string& prefix, TensorFile& file) {
  const std::vector<ParameterBlock> layout = state.policy.architecture.Layout();
  PutPolicy(state.policy, prefix + "policy.", file);
  PutBlocks(layout, state.adam.mean, prefix + "adam.mean.", file);
  PutBlocks(layout, state.adam.square, prefix + "adam.square.", file);
  file.metadata[prefix + "adam_steps"] = absl::StrCat(state.adam.steps);
}

absl::StatusOr<LearnerState> GetLearnerState(const PolicyArchitecture& architecture,
                                             const std::string& prefix, const TensorFile& file) {
  const std::vector<ParameterBlock> layout = architecture.Layout();
  LearnerState state;
  state.policy.architecture = architecture;
  ROAM_ASSIGN_OR_RETURN(state.policy.parameters, GetBlocks(layout, prefix + "policy.", file));
  ROAM_ASSIGN_OR_RETURN(state.adam.mean, GetBlocks(layout, prefix + "adam.mean.", file));
  ROAM_ASSIGN_OR_RETURN(state.adam.square, GetBlocks(layout, prefix + "adam.square.", file));
  ROAM_ASSIGN_OR_RETURN(state.adam.steps, file.Count(prefix + "adam_steps"));
  return state;
}

}  // namespace roam
