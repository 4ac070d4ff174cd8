#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/env/spec.h"
#include "core/base/rollout/trajectories.h"
#include "roam/v1/learner.pb.h"

namespace roam {

inline constexpr size_t kChunkBytes = 1 << 20;

// Passes `payload` to `send` in chunks. False as soon as `send` is.
bool SendChunks(std::string_view payload, const std::function<bool(v1::Chunk)>& send);

// Adds a chunk to `payload`. InvalidArgument if that would grow beyond `max_bytes`.
absl::Status AppendChunk(const v1::Chunk& chunk, int64_t max_bytes, std::string& payload);

// The layout is given in learner.proto.
std::string PackTrajectories(const Trajectories& trajectories);

// InvalidArgument on a wrong size, a non-finite value, or an unknown choice or ending.
absl::StatusOr<Trajectories> UnpackTrajectories(std::string_view bytes, const EnvSpec& spec,
                                                int count, int horizon, Extras extras = {});

}  // namespace roam
