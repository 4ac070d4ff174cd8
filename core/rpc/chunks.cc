#include "core/rpc/chunks.h"

#include "core/base/formats/bytes.h"
#include "core/base/status.h"

namespace roam {

bool SendChunks(std::string_view payload, const std::function<bool(v1::Chunk)>& send) {
  for (bool last = false; !last;) {
    v1::Chunk chunk;
    chunk.set_data(payload.substr(0, kChunkBytes));
    payload.remove_prefix(chunk.data().size());
    last = payload.empty();
    chunk.set_last(last);
    if (!send(std::move(chunk))) return false;
  }
  return true;
}

absl::Status AppendChunk(const v1::Chunk& chunk, int64_t max_bytes, std::string& payload) {
  if (std::ssize(payload) + std::ssize(chunk.data()) > max_bytes) {
    return BadInput("a payload is longer than the ", max_bytes, " bytes expected");
  }
  payload += chunk.data();
  return absl::OkStatus();
}

std::string PackTrajectories(const Trajectories& trajectories) {
  return absl::StrCat(AsBytes(trajectories.observations), AsBytes(trajectories.actions),
                      AsBytes(trajectories.features), AsBytes(trajectories.rewards),
                      AsBytes(trajectories.endings), AsBytes(trajectories.start_features),
                      AsBytes(trajectories.next_observations),
                      AsBytes(trajectories.prior_features));
}

absl::StatusOr<Trajectories> UnpackTrajectories(std::string_view bytes, const EnvSpec& spec,
                                                int count, int horizon, Extras extras) {
  const int64_t expected = count * Trajectories::BytesPerTrajectory(spec, horizon, extras);
  Trajectories result(spec, count, horizon, extras);
  auto take = [rest = bytes](auto& array) mutable {
    const std::string_view part = rest.substr(0, AsBytes(array).size());
    rest.remove_prefix(part.size());
    return FromBytes(part, array);
  };
  if (std::ssize(bytes) != expected || !take(result.observations) || !take(result.actions) ||
      !take(result.features) || !take(result.rewards) || !take(result.endings) ||
      !take(result.start_features) || !take(result.next_observations) ||
      !take(result.prior_features)) {
    return BadInput("expected ", expected, " bytes of trajectories, got ", bytes.size());
  }
  for (const Floats* array :
       {&result.observations, &result.actions, &result.features, &result.rewards,
        &result.start_features, &result.next_observations, &result.prior_features}) {
    if (FirstNonFinite(*array)) return BadInput("the trajectories hold NaN or infinity");
  }
  ROAM_RETURN_IF_ERROR(CheckEndings(result.endings));
  ROAM_RETURN_IF_ERROR(CheckValues("an action", spec.action, result.actions));
  if (spec.observation.discrete()) {
    ROAM_RETURN_IF_ERROR(CheckValues("an observation", spec.observation, result.observations));
    ROAM_RETURN_IF_ERROR(CheckValues("an observation", spec.observation, result.next_observations));
  }
  return result;
}

}  // namespace roam
