#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/base/formats/safetensors.h"
#include "learner/update/engine.h"

namespace roam {

// A network and its Adam moments in a checkpoint, with every name led by `prefix`.
void PutLearnerState(const LearnerState& state, const std::string& prefix, TensorFile& file);

// InvalidArgument if the file does not hold one of this architecture. It leaves the normaliser out.
absl::StatusOr<LearnerState> GetLearnerState(const PolicyArchitecture& architecture,
                                             const std::string& prefix, const TensorFile& file);

}  // namespace roam
