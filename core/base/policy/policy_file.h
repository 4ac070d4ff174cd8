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

// The most members that a mixture of this architecture may have, for its files to stay readable.
int64_t MostMembers(const PolicyArchitecture& architecture);

// A policy as part of a larger file, with every name led by `prefix`.
void PutPolicy(const PolicyWeights& weights, std::string_view prefix, TensorFile& file);
absl::StatusOr<PolicyWeights> GetPolicy(std::string_view prefix, const TensorFile& file);

// Adds a flat vector to `file`, as tensors named `prefix` + block name. Throws on a name that is
// taken.
void PutBlocks(const std::vector<ParameterBlock>& layout, std::span<const float> values,
               std::string_view prefix, TensorFile& file);

// The reverse. InvalidArgument on a missing tensor, a wrong shape or a non-finite value.
absl::StatusOr<Floats> GetBlocks(const std::vector<ParameterBlock>& layout, std::string_view prefix,
                                 const TensorFile& file);

}  // namespace roam
