#include "actor/server_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <tuple>
#include <utility>

#include <grpcpp/channel.h>

#include "core/base/env/spec_json.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/wait.h"
#include "core/rpc/connection.h"

namespace roam {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kLookUpSeconds = 2;
constexpr double kStartUpSeconds = 10;
constexpr auto kShunned = std::chrono::seconds(5);

}  // namespace

// Every open stream shares it, so that its use count is its load.
struct ServerPool::Server {
  std::string name;
  std::shared_ptr<grpc::Channel> channel;
  std::atomic<Clock::time_point> shunned_until = Clock::time_point();

  void Shun() { shunned_until = Clock::now() + kShunned; }
  bool Connected() const {
    return channel->GetState(/*try_to_connect=*/true) == GRPC_CHANNEL_READY;
  }
};

void ServerPool::SetDeadline(double seconds) {
  const absl::MutexLock lock(mutex_);
  options_.deadline_seconds = seconds;
}

void ServerPool::SetTurn(int64_t turn) {
  const absl::MutexLock lock(mutex_);
  turn_ = turn;
}

void ServerPool::LookUp() {
  if (since_lookup_ && since_lookup_->Seconds() < kLookUpSeconds) return;
  for (size_t i = 0; i < servers_.size(); ++i) {
    const Address& address = options_.addresses[i];
    Security security = options_.security;
    if (security.server_name.empty()) security.server_name = address.host;
    Servers found;
    for (const Address& ip : address.Resolve()) {
      const std::string name =
          absl::StrCat(address.ToString(), ip.host == address.host ? "" : " at " + ip.host);
      const auto known = std::ranges::find(servers_[i], name, &Server::name);
      found.push_back(
          known != servers_[i].end() ? *known : std::make_shared<Server>(name, Dial(ip, security)));
    }
    // A lookup that fails is more often the name server's fault than the end of all replicas.
    if (!found.empty()) servers_[i] = std::move(found);
  }
  since_lookup_.emplace();
}

std::shared_ptr<ServerPool::Server> ServerPool::Best(const std::vector<std::string>& tried) {
  std::vector<const std::shared_ptr<Server>*> best;
  std::tuple<bool, bool, int64_t> best_rank;
  for (const Servers& replicas : servers_) {
    for (const std::shared_ptr<Server>& server : replicas) {
      if (std::ranges::count(tried, server->name) > 0) continue;
      const std::tuple rank(Clock::now() < server->shunned_until.load(), !server->Connected(),
                            int64_t{server.use_count()});
      if (best.empty() || rank < best_rank) {
        best.clear();
        best_rank = rank;
      }
      if (rank == best_rank) best.push_back(&server);
    }
  }
  return best.empty() ? nullptr : *best[static_cast<uint64_t>(turn_) % best.size()];
}

RemoteEnvs ServerPool::ClientOf(const std::shared_ptr<Server>& server) const {
  const auto on_error = [server, report = options_.on_error] {
    server->Shun();
    if (report) report();
  };
  return RemoteEnvs({.channel = server->channel,
                     .name = server->name,
                     .deadline_seconds = options_.deadline_seconds,
                     .token = options_.security.token,
                     .stop = options_.stop,
                     .on_round_trip = options_.on_round_trip,
                     .on_error = on_error});
}

absl::Status ServerPool::TryInTurn(const std::function<absl::Status(RemoteEnvs&)>& attempt) {
  absl::Status first_error;
  for (std::vector<std::string> tried;;) {
    absl::ReleasableMutexLock lock(mutex_);
    LookUp();
    const std::shared_ptr<Server> server = Best(tried);
    if (server == nullptr) break;
    RemoteEnvs client = ClientOf(server);
    lock.Release();

    absl::Status status = attempt(client);
    if (status.ok() && !first_error.ok()) Warn(first_error.message(), "; using ", server->name);
    const bool elsewhere =
        absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) || absl::IsAborted(status);
    if (!elsewhere) return status;
    server->Shun();
    if (options_.on_error) options_.on_error();
    first_error.Update(status);
    tried.push_back(server->name);
  }
  if (!first_error.ok()) return first_error;
  return absl::UnavailableError(
      absl::StrCat("env server ", options_.addresses[0].ToString(), ": no host has that name"));
}

absl::Status ServerPool::AwaitAll() {
  const Stopwatch waited;
  const auto answers = [&](size_t i) {
    const absl::MutexLock lock(mutex_);
    LookUp();
    return std::ranges::count_if(servers_[i], &Server::Connected) > 0;
  };
  for (size_t i = 0; i < options_.addresses.size(); ++i) {
    while (!answers(i)) {
      if (!Pause(0.01, options_.stop)) return Interrupted();
      if (waited.Seconds() < kStartUpSeconds) continue;
      return absl::UnavailableError(
          absl::StrCat("no env server answered at ", options_.addresses[i].ToString(), " within ",
                       kStartUpSeconds, " s",
                       options_.security.authority.empty()
                           ? ""
                           : ", with TLS and a certificate that --tls-ca vouches for"));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<EnvSpec> ServerPool::Describe(const std::string& settings) {
  EnvSpec spec;
  ROAM_RETURN_IF_ERROR(TryInTurn([&](RemoteEnvs& server) -> absl::Status {
    ROAM_ASSIGN_OR_RETURN(spec, server.Describe(settings));
    return absl::OkStatus();
  }));
  const absl::MutexLock lock(mutex_);
  described_ = std::make_shared<const EnvSpec>(spec);
  return spec;
}

absl::StatusOr<std::unique_ptr<BatchedEnv>> ServerPool::Open(const EnvRequest& request) {
  absl::ReleasableMutexLock lock(mutex_);
  const std::shared_ptr<const EnvSpec> expected = described_;
  lock.Release();
  std::unique_ptr<BatchedEnv> env;
  ROAM_RETURN_IF_ERROR(TryInTurn([&](RemoteEnvs& server) -> absl::Status {
    ROAM_ASSIGN_OR_RETURN(env, server.Open(request));
    const auto difference =
        expected != nullptr ? SpecDifference(*expected, env->spec()) : std::nullopt;
    return difference
               ? absl::AbortedError(absl::StrCat("env server ", server.name(), ": ", *difference))
               : absl::OkStatus();
  }));
  return env;
}

}  // namespace roam
