#include "core/rpc/connection.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <utility>

#include <grpcpp/create_channel.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <openssl/crypto.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace roam {
namespace {

// gRPC sends no pings by default. With these, a dead peer is noticed within 12 s.
constexpr std::array<std::pair<const char*, int>, 5> kKeepalive = {{
    {GRPC_ARG_KEEPALIVE_TIME_MS, 4000},
    {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 8000},
    {"grpc.http2.ping_timeout_ms", 8000},
    {GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1},
    {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
}};

// OpenSSL would free its state at exit, while gRPC's threads may still use it. Only its first
// initialisation decides that.
void KeepOpenSslAtExit() { OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr); }

std::shared_ptr<grpc::ChannelCredentials> ClientCredentials(const Security& security) {
  if (security.authority.empty()) return grpc::InsecureChannelCredentials();
  return grpc::SslCredentials({.pem_root_certs = security.authority,
                               .pem_private_key = security.key,
                               .pem_cert_chain = security.certificate});
}

std::shared_ptr<grpc::ServerCredentials> ServerCredentials(const Security& security) {
  if (security.certificate.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      security.mutual ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                      : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE);
  options.pem_root_certs = security.authority;
  options.pem_key_cert_pairs = {{.private_key = security.key, .cert_chain = security.certificate}};
  return grpc::SslServerCredentials(options);
}

// Names never reach gRPC, whose own resolver knows nothing of nsswitch.conf, and so of a cluster's
// NIS, LDAP or mDNS. A target lists addresses of one family, so among others IPv4 ones are mapped.
std::string TargetOf(const std::vector<Address>& ips) {
  const auto is_v6 = [](const Address& ip) { return ip.host.starts_with('['); };
  const bool v6 = std::ranges::any_of(ips, is_v6);
  const auto format = [&](std::string* out, const Address& ip) {
    *out += v6 && !is_v6(ip) ? absl::StrCat("[::ffff:", ip.host, "]:", ip.port)
                             : absl::StrReplaceAll(ip.ToString(), {{"%", "%25"}});
  };
  return absl::StrCat(v6 ? "ipv6:" : "ipv4:", absl::StrJoin(ips, ",", format));
}

std::shared_ptr<grpc::Channel> Connect(const Address& named, const std::vector<Address>& ips,
                                       const Security& security, Pings pings) {
  KeepOpenSslAtExit();
  grpc::ChannelArguments arguments;
  if (pings == Pings::kOn) {
    for (const auto& [name, value] : kKeepalive) arguments.SetInt(name, value);
  } else {
    // gRPC still pings to size its window, and a server with one thread may answer after its step.
    arguments.SetInt("grpc.http2.ping_timeout_ms", std::numeric_limits<int>::max());
  }
  // A new channel gets a new connection.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Despite its name, how long a frozen peer may leave a new connection unanswered.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 10000);
  // A proxy set for downloads must not capture traffic between roam's own processes.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // A status travels as metadata, and may hold a traceback.
  arguments.SetInt(GRPC_ARG_MAX_METADATA_SIZE, 64 << 10);
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  if (security.authority.empty()) {
    arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, named.ToString());
  } else {
    arguments.SetSslTargetNameOverride(security.server_name.empty() ? named.host
                                                                    : security.server_name);
  }
  return grpc::CreateCustomChannel(TargetOf(ips), ClientCredentials(security), arguments);
}

}  // namespace

std::shared_ptr<grpc::Channel> Dial(const Address& ip, const Security& security, Pings pings) {
  return Connect(ip, {ip}, security, pings);
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> DialName(const Address& address,
                                                        const Security& security) {
  const std::vector<Address> ips = address.Resolve();
  if (ips.empty()) return absl::UnavailableError("no host has that name");
  return Connect(address, ips, security, Pings::kOn);
}

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(Address address, grpc::Service& service,
                                                            const Security& security,
                                                            int grace_seconds) {
  KeepOpenSslAtExit();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::ServerBuilder builder;
  for (const auto& [name, value] : kKeepalive) builder.AddChannelArgument(name, value);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 1000);
  // Otherwise a second server would silently share the port, and half the clients.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.RegisterService(&service);
  const std::string requested = address.ToString();
  builder.AddListeningPort(requested, ServerCredentials(security), &address.port);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", requested, ": the port is in use, or the address is not this host's",
        security.certificate.empty() ? "" : ", or the TLS key does not fit the certificate"));
  }
  return std::unique_ptr<RpcServer>(
      new RpcServer(std::move(address), std::move(server), grace_seconds));
}

RpcServer::RpcServer(Address address, std::unique_ptr<grpc::Server> server, int grace_seconds)
    : address_(std::move(address)), server_(std::move(server)), grace_seconds_(grace_seconds) {}

RpcServer::~RpcServer() {
  server_->GetHealthCheckService()->Shutdown();
  server_->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(grace_seconds_));
}

}  // namespace roam
