#pragma once

#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/formats/safetensors.h"
#include "core/base/policy/architecture.h"

namespace roam {

// The content of policy.safetensors, which is also what actors receive.
std::string EncodePolicy(const PolicyWeights& weights);

// InvalidArgument if the bytes are damaged or do not match the architecture that they state.
absl::StatusOr<PolicyWeights> DecodePolicy(std::string_view bytes);

// Adds a vector with one value per parameter to `file`, as tensors named `prefix` + block name.
void PutParameters(const PolicyArchitecture& architecture, std::span<const float> values,
                   std::string_view prefix, TensorFile& file);

// The reverse. InvalidArgument on a missing tensor, a wrong shape or a non-finite value.
absl::StatusOr<Floats> GetParameters(const PolicyArchitecture& architecture,
                                     std::string_view prefix, const TensorFile& file);

}  // namespace roam
