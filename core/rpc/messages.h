#pragma once

#include "absl/status/statusor.h"
#include "core/base/env/batched_env.h"
#include "core/base/env/spec.h"
#include "core/base/rollout/plan.h"
#include "roam/v1/environment.pb.h"
#include "roam/v1/learner.pb.h"

namespace roam {

// Conversions between roam's types and their messages. What comes off the wire is checked, and
// InvalidArgument if it does not hold.

v1::EnvSpec ToProto(const EnvSpec& spec);
absl::StatusOr<EnvSpec> FromProto(const v1::EnvSpec& message);

v1::RolloutPlan ToProto(const RolloutPlan& plan);
absl::StatusOr<RolloutPlan> FromProto(const v1::RolloutPlan& message, const EnvSpec& spec);

v1::SimulateRequest::Reset ToProto(std::span<const SlotReset> resets);
std::vector<SlotReset> FromProto(const v1::SimulateRequest::Reset& message);

v1::SimulateResponse::States ToProto(const SlotStates& states);
// `states` gives the sizes to expect.
absl::Status FromProto(const v1::SimulateResponse::States& message, SlotStates& states);

v1::SimulateResponse::Picture ToProto(const Picture& picture);
absl::StatusOr<Picture> FromProto(const v1::SimulateResponse::Picture& message);

v1::Failure ToProto(const absl::Status& error);
// Never OK.
absl::Status FromProto(const v1::Failure& message);

}  // namespace roam
