#pragma once

#include <string>

#include "absl/status/status.h"

namespace grpc {
class ClientContext;
class ServerContext;
}  // namespace grpc

namespace roam {

// How a process proves who it is, and whom it trusts. Whatever is empty is not used.
struct Security {
  std::string token = {};  // Must never reach a log, a command line or a run folder.
  // These three are PEM text.
  std::string certificate = {};  // With it, a server listens with TLS.
  std::string key = {};
  std::string authority = {};    // With it, a client dials with TLS.
  std::string server_name = {};  // That servers' certificates must have, if not the host dialled.
  bool mutual = false;           // A server demands certificates of the authority.
};

// InvalidArgument, without the token in it, if that is too short or cannot travel as metadata.
absl::Status CheckTokenForm(const std::string& token);

std::string RandomToken();

// Call before the call starts. An empty token adds nothing.
void AttachToken(const std::string& token, grpc::ClientContext& context);

// Unauthenticated unless the call carries `token`, or that is empty.
absl::Status DemandToken(const std::string& token, const grpc::ServerContext& context);

}  // namespace roam
