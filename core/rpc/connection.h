#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "core/rpc/address.h"

namespace grpc {
class Channel;
class Server;
class Service;
}  // namespace grpc

namespace roam {

inline constexpr int kProtocolVersion = 1;
inline constexpr int kMaxMessageBytes = 256 << 20;

// A channel that pings its peer, reconnects within seconds, and spreads streams over every address
// that the host name has.
std::shared_ptr<grpc::Channel> Dial(const Address& address);

// A running gRPC server with the standard health service. Destroying it gives calls a moment to
// finish, then cancels them and waits.
class RpcServer {
 public:
  // `service` must outlive the server. Port 0 picks a free port.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(Address address, grpc::Service& service);
  ~RpcServer();
  RpcServer(const RpcServer&) = delete;
  RpcServer& operator=(const RpcServer&) = delete;

  const Address& address() const { return address_; }

 private:
  RpcServer(Address address, std::unique_ptr<grpc::Server> server);

  Address address_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace roam
