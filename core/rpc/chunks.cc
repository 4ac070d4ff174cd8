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
                      AsBytes(trajectories.endings));
}

absl::StatusOr<Trajectories> UnpackTrajectories(std::string_view bytes, const EnvSpec& spec,
                                                int count, int horizon) {
  Trajectories result(spec, count, horizon);
  const auto wrong_size = [&, size = bytes.size()] {
    return BadInput("expected ", result.steps() * Trajectories::BytesPerStep(spec),
                    " bytes of trajectories, got ", size);
  };
  for (Floats* array : {&result.observations, &result.actions, &result.features, &result.rewards}) {
    const size_t size = AsBytes(*array).size();
    if (!FromBytes(bytes.substr(0, size), *array)) return wrong_size();
    if (FirstNonFinite(*array)) return BadInput("the trajectories hold NaN or infinity");
    bytes.remove_prefix(size);
  }
  if (!FromBytes(bytes, result.endings)) return wrong_size();
  ROAM_RETURN_IF_ERROR(CheckEndings(result.endings));
  ROAM_RETURN_IF_ERROR(CheckActions(spec.action, result.actions));
  return result;
}

}  // namespace roam
