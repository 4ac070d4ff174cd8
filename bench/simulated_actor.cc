#include "bench/simulated_actor.h"

#include <grpcpp/create_channel.h>

#include "core/base/formats/bytes.h"
#include "core/rpc/chunks.h"
#include "core/rpc/connection.h"
#include "core/rpc/messages.h"
#include "core/rpc/status.h"
#include "roam/v1/learner.grpc.pb.h"

namespace roam {

absl::Status SimulateActor(const Address& learner, const EnvSpec& spec, const std::string& shard) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto channel =
      grpc::CreateCustomChannel(learner.ToString(), grpc::InsecureChannelCredentials(), arguments);
  grpc::ClientContext context;
  const auto stream = v1::LearnerService::NewStub(channel)->Work(&context);

  v1::WorkRequest request;
  request.mutable_hello()->set_protocol_version(kProtocolVersion);
  request.mutable_hello()->set_name("simulated");
  stream->Write(request);
  *request.mutable_spec() = ToProto(spec);
  stream->Write(request);
  for (v1::WorkResponse response; stream->Read(&response);) {
    if (!response.has_lease()) continue;
    *request.mutable_answer()->mutable_ticket() = response.lease().ticket();
    request.mutable_answer()->set_checksum(Checksum(shard));
    stream->Write(request);
    SendChunks(shard, [&](v1::Chunk chunk) {
      *request.mutable_chunk() = std::move(chunk);
      return stream->Write(request);
    });
  }
  return FromGrpc(stream->Finish(), context);
}

}  // namespace roam
