#pragma once

#include <grpcpp/support/status.h>

#include "absl/status/status.h"

namespace grpc {
class ClientContext;
class ServerContext;
}  // namespace grpc

namespace roam {

// The one place where statuses cross gRPC. The key of a KeyError() travels as trailing metadata.
grpc::Status ToGrpc(const absl::Status& status, grpc::ServerContext& context);
absl::Status FromGrpc(const grpc::Status& status, const grpc::ClientContext& context);

}  // namespace roam
